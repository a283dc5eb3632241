"""The command explain."""


def explain() -> None:
    """Show why a model answers as it does."""
    raise NotImplementedError
