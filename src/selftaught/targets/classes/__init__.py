"""A class for each sample, or several labels."""
