"""The command detect."""


def detect() -> None:
    """Find events in long recordings."""
    raise NotImplementedError
