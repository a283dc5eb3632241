"""Events in long recordings: learning them from marks, and finding them."""
