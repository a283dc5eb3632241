"""Sound files, which hold audio or signals."""
