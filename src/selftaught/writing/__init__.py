"""Every output, under one rule that costs the user no file. Its checks import nothing heavy."""
