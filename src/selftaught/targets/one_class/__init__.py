"""Learning from usual samples alone, to find the unusual ones."""
