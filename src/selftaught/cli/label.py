"""The command label."""


def label() -> None:
    """Label a heap on a local page."""
    raise NotImplementedError
