"""The command count."""


def count() -> None:
    """Count the classes in a heap."""
    raise NotImplementedError
