"""The model file: named arrays and a versioned JSON header. It knows no estimator."""

from selftaught.store.atomic import check_writable, replacing
from selftaught.store.checkpoints import checkpoints, resumable
from selftaught.store.file import (
    FORMAT_VERSION,
    is_model_file,
    read_model,
    stored_class,
    stored_kind,
    write_model,
)
from selftaught.store.tree import NOT_STORED, stored

__all__ = [
    "FORMAT_VERSION",
    "NOT_STORED",
    "check_writable",
    "checkpoints",
    "is_model_file",
    "read_model",
    "replacing",
    "resumable",
    "stored",
    "stored_class",
    "stored_kind",
    "write_model",
]
