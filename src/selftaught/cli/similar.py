"""The command similar."""


def similar() -> None:
    """Rank a pool by likeness to examples."""
    raise NotImplementedError
