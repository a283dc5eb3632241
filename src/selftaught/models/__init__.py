"""`Model`, the one driver that trains it, and its file."""
