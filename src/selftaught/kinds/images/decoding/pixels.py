"""Planes of raw values to an upright, opaque (height, width, channels) array."""

from typing import Any, NamedTuple

import numpy as np

from selftaught.data import limits
from selftaught.data.schema import Schema
from selftaught.errors import InputError

ORIENTATION_TAG = 274


class Planes(NamedTuple):
    """An array or a TIFF as it is stored, with its channels last."""

    values: np.ndarray
    may_have_alpha: bool = False  # writers call any fourth channel that
    premultiplied: bool = False
    orientation: Any = 1
    axes: str = ""  # as an array had them

    def shows_alpha(self) -> bool:
        """Whether the last channel looks like alpha: flat, or mostly fully opaque or clear."""
        values, alpha = self.values, self.values[..., -1]
        if not self.may_have_alpha:
            return False
        if values.dtype.kind == "f":  # as Matplotlib reads a PNG; a scaled measurement is often mostly 0
            return bool(values.min() >= 0 and values.max() <= 1 and np.mean(alpha == 1) > 0.5)
        top = _white(values)
        mostly_extreme = alpha.max() == top and np.mean((alpha == 0) | (alpha == top)) > 0.5
        return bool(mostly_extreme or (values.dtype == np.uint8 and alpha.min() == alpha.max() > 0))

    def image(self, schema: Schema) -> np.ndarray:
        """The upright image. Its last channel is alpha if the labelled images' was, or if it looks so."""
        values = self.values
        if self.may_have_alpha and values.shape[2] != schema.width and (schema.alpha or self.shows_alpha()):
            values = on_white(values, self.premultiplied)
        return upright(values, self.orientation)


def array_planes(array: np.ndarray, schema: Schema | None) -> Planes:
    """An array's planes. Without a schema, the shape alone says which axis holds the channels."""
    if array.ndim not in (2, 3) or not array.size:
        raise InputError(f"an image must be (height, width) or (height, width, channels), not {array.shape}")
    first = array.ndim == 3 and _has_channels_first(array.shape, schema)
    axes = "cyx" if first else "yxc"[: array.ndim]
    array = array.transpose(1, 2, 0) if first else np.atleast_3d(array)
    limits.check(array.size, limits.IMAGE_VALUES, "values")
    limits.check(array.shape[2], limits.CHANNELS, "channels")
    return Planes(storable(array), array.shape[2] == 4, axes=axes)


def _has_channels_first(shape: tuple[int, ...], schema: Schema | None) -> bool:
    first, middle, last = shape
    if schema is None:  # past four channels, height and width are the two axes that are clearly more alike
        alike = min(shape) > 4 and _ratio(first, middle) >= 2 * _ratio(middle, last)
        return alike or first <= 4 < min(middle, last)
    counts = (schema.width,) if schema.width else (1, 3, 4)
    if (first in counts) != (last in counts):
        return first in counts
    return schema.axes == "cyx" if schema.axes in ("cyx", "yxc") else first <= 4 < min(middle, last)


def _ratio(a: int, b: int) -> float:
    return max(a, b) / min(a, b)


def on_white(image: np.ndarray, premultiplied: bool = False) -> np.ndarray:
    white = np.float32(_white(image))
    alpha = image[..., -1:] / white
    colour = image[..., :-1] * (np.float32(1) if premultiplied else alpha)
    blended = np.minimum(colour + white * (1 - alpha), white)
    return (np.rint(blended) if image.dtype.kind == "u" else blended).astype(image.dtype)


def _white(image: np.ndarray) -> int:
    if image.dtype.kind == "u":
        return np.iinfo(image.dtype).max
    return 1 if image.max() <= 1 else 255


def storable(image: np.ndarray) -> np.ndarray:
    """An image as uint8, uint16 or finite float32. Masked and NaN pixels take their channel's median."""
    if image.dtype.kind not in "biuf":
        raise InputError(f"pixels must be real numbers, not {image.dtype}")
    missing: Any = np.ma.getmask(image)
    image = np.asarray(image)
    if image.dtype == bool:
        image = image.astype(np.uint8) * np.uint8(255)
    elif image.dtype.kind == "u" and image.itemsize <= 2:
        image = np.asarray(image, dtype=f"u{image.itemsize}")
    else:
        with np.errstate(over="ignore"):
            image = np.array(image, dtype=np.float32)
        missing = missing | ~np.isfinite(image)
    if not missing.any():
        return image
    image = image.copy()
    for channel, gaps in zip(np.moveaxis(image, 2, 0), np.moveaxis(missing, 2, 0), strict=True):
        if gaps.all():
            raise InputError("a channel has no finite pixel")
        if gaps.any():
            channel[gaps] = np.median(channel[~gaps])
    return image


def upright(image: np.ndarray, orientation: Any) -> np.ndarray:
    if orientation in (5, 6, 7, 8):
        image = image.swapaxes(0, 1)
    rows = -1 if orientation in (3, 4, 7, 8) else 1
    columns = -1 if orientation in (2, 3, 6, 7) else 1
    return np.ascontiguousarray(image[::rows, ::columns])
