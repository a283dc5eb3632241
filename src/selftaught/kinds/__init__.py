"""A folder for each kind of data. `data/kind.py` has the registry, and what each must offer."""
