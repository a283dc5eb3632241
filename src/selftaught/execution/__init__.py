"""Runs a function over blocks of work, on threads or on a Dask cluster, and reports how far it is."""

from selftaught.execution.chunks import ClusterRows, hold_rows, is_dask
from selftaught.execution.cluster import on_cluster, spread_blocks
from selftaught.execution.devices import (
    current_device,
    device_work,
    find_device,
    is_tensor,
    on_device,
    to_device,
    to_numpy,
)
from selftaught.execution.extras import import_extra
from selftaught.execution.progress import reporting, tracked
from selftaught.execution.thread_pool import for_each
from selftaught.execution.threads import (
    map_blocks,
    on_one_core,
    row_blocks,
    single_threaded_blas,
    thread_count,
)

__all__ = [
    "ClusterRows",
    "current_device",
    "device_work",
    "find_device",
    "for_each",
    "hold_rows",
    "import_extra",
    "is_dask",
    "is_tensor",
    "map_blocks",
    "on_cluster",
    "on_device",
    "on_one_core",
    "reporting",
    "row_blocks",
    "single_threaded_blas",
    "spread_blocks",
    "thread_count",
    "to_device",
    "to_numpy",
    "tracked",
]
