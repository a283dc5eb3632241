"""A table that points to samples carries a checksum of each, so that its labels cannot slip onto others."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from selftaught.data.messages import listing
from selftaught.data.samples import Samples
from selftaught.data.segmenting import piece_of
from selftaught.data.values import Table
from selftaught.errors import InputError

CHECKSUM_COLUMN = "sample_checksum"
_MOST_HASHED = 1 << 23  # bytes of a long recording, which may have many rows


def checksum(sample: Samples) -> str:
    """The checksum of a sample's file, or of its values if the file holds other samples too.

    A stretch has the checksum of its recording, so its start and end may be corrected.
    """
    sample, span = piece_of(sample)
    items = sample.fetch()[0]
    item = items.numbers if isinstance(items, Table) else items[0]
    if isinstance(item, Path):
        with item.open("rb") as file:
            if span and (size := item.stat().st_size) > _MOST_HASHED:
                digest = hashlib.sha256(b"%d" % size + file.read(_MOST_HASHED))
            else:
                digest = hashlib.file_digest(file, "sha256")
    elif isinstance(item, str | bytes):
        digest = hashlib.sha256(item if isinstance(item, bytes) else item.encode(errors="replace"))
    else:
        values: Any = getattr(item, "wave", item)
        values = np.asarray(values.toarray() if sparse.issparse(values) else values, float).ravel()
        digest = hashlib.sha256(np.where(np.isnan(values), np.nan, values).astype("<f8").tobytes())
    return "s" + digest.hexdigest()[:12]  # the letter keeps a spreadsheet from taking it for a number


def check_unchanged(samples: Samples, checksums: Sequence[str]) -> None:
    """Refuse samples that no longer have their checksums.

    A blank checksum passes, and so does a file that cannot be opened, since decoding reports that.
    """
    changed = []
    for row, expected in enumerate(checksums):
        try:
            if expected and checksum(samples[row]) != expected.lower():
                changed.append(samples.names[row][-60:])  # a path's end tells the most
        except (OSError, InputError):
            continue
    if changed:
        raise InputError(
            f"points to samples that have changed since it was written ({listing(changed, 3)}), so its "
            f"labels would go to the wrong ones. Restore the pool as it was; or, where you know that a "
            f"sample is still the same, clear its '{CHECKSUM_COLUMN}' cell"
        )
