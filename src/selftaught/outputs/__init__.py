"""What may be written where, so that no output costs the user a file. It imports nothing heavy."""
