"""The labelling page: a heap's labelling state, a server on the loopback address, and static files."""

from selftaught.page.running import label

__all__ = ["label"]
