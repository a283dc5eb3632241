"""Maps over a picture or a recording, at another resolution."""

import numpy as np
from PIL import Image


def regridded(values: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Interpolate or average a map of rows x columns, with or without channels, to `shape`."""
    if values.shape[:2] == shape:
        return values
    if values.ndim == 3:
        return np.dstack([regridded(plane, shape) for plane in np.moveaxis(values, 2, 0)])
    plane = Image.fromarray(np.ascontiguousarray(values, np.float32))
    return np.asarray(plane.resize((shape[1], shape[0]), Image.Resampling.BILINEAR))
