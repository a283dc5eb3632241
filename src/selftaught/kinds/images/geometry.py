"""Resizing, warping and deskewing. Images are (height, width, channels)."""

import math
from functools import lru_cache

import numpy as np
from PIL import Image

from selftaught.kinds.images.intensity import grey
from selftaught.solvers.jit import kernel

_SMALL_SIDE = 64  # up to here, two matrix products are quicker than a call to Pillow
_REDUCING_GAP = 3  # Pillow averages boxes first if it shrinks by more; it then looks the same, sooner
_LARGE_PHOTO = 4  # times the wanted side; such a photo shrinks as bytes, several times faster than as floats


def resized(image: np.ndarray, side: int, longest_aspect: float) -> np.ndarray:
    """`image` with about `side` x `side` pixels, in its own proportions unless they are extreme."""
    height, width, n_channels = image.shape
    stretch = math.sqrt(min(max(width / height, 1 / longest_aspect), longest_aspect))
    size = round(side * stretch), round(side / stretch)
    if size == (width, height):
        return image
    if image.dtype == np.uint8 and n_channels == 3 and height * width > (_LARGE_PHOTO * side) ** 2:
        factor = max(1, min(width // size[0], height // size[1]) // 2)
        image = np.asarray(Image.fromarray(image).reduce(factor))
    planes = np.ascontiguousarray(image.transpose(2, 0, 1), np.float32)
    if max(image.shape[:2]) <= _SMALL_SIDE:
        planes = _resampling(image.shape[0], size[1]) @ planes @ _resampling(image.shape[1], size[0]).T
    else:
        planes = np.array([_bicubic(plane, size) for plane in planes])
    return planes.transpose(1, 2, 0)


def warped(image: np.ndarray, warp: np.ndarray) -> np.ndarray:
    """Sample `image` at `warp[:, :2] @ position + warp[:, 2] * side`, positions taken from the centre."""
    return _bilinear(np.ascontiguousarray(image, np.float32), np.ascontiguousarray(warp, float).reshape(6))


def padded(image: np.ndarray, margin: int) -> np.ndarray:
    """`image` with its edges repeated."""
    for axis in (0, 1) if margin else ():
        image = image.take(np.arange(-margin, image.shape[axis] + margin), axis, mode="clip")
    return image


def deskewing(image: np.ndarray, spread: float) -> np.ndarray:
    """Moment normalisation: the warp that centres whatever differs from the border, and removes its slant.

    That ink's standard deviation becomes `spread` times the image's height.
    """
    plane = grey(image)
    height, width = plane.shape
    border = np.sort(np.concatenate([plane[0], plane[-1], plane[:, 0], plane[:, -1]]))
    ink = np.abs(plane - (border[height + width - 1] + border[height + width]) / 2) + 1e-6  # from the median
    moments = _powers(height) @ ink @ _powers(width).T
    (_, x, xx), (y, xy, _), (yy, _, _) = (moments / moments[0, 0]).tolist()
    tall, shared = max(yy - y * y, 1), xy - x * y
    slant = min(max(shared / tall, -1), 1)
    wide = max(xx - x * x - slant * shared, 1)
    scale_y, scale_x = math.sqrt(tall) / (spread * height), math.sqrt(wide) / (spread * width)
    side = math.sqrt(plane.size)
    # Width is normalised only halfway, so that a thin shape stays thin.
    return np.array([[scale_y, 0, y / side], [slant * scale_y, math.sqrt(scale_x * scale_y), x / side]])


def rotation(degrees: float) -> np.ndarray:
    """The 2 x 2 matrix, exact at quarter turns."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.array([[cos, -sin], [sin, cos]]).round(12)


def reoriented(image: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """`image` turned or mirrored; without loss where the matrix only swaps and reverses axes."""
    (a, b), (c, d) = matrix.tolist()
    if a and b:
        return warped(image, np.column_stack([matrix, [0, 0]]))
    image = image[:: int(a + b), :: int(c + d)]
    return image if a else image.swapaxes(0, 1)


def _bicubic(plane: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    return np.asarray(
        Image.fromarray(plane).resize(size, Image.Resampling.BICUBIC, reducing_gap=_REDUCING_GAP)
    )


@lru_cache(maxsize=512)
def _resampling(length: int, new_length: int) -> np.ndarray:
    """`_bicubic` along one axis, as a matrix."""
    return _bicubic(np.eye(length, dtype=np.float32), (length, new_length))


@lru_cache(maxsize=512)
def _powers(length: int) -> np.ndarray:
    """The powers 0 to 2 of each position, taken from the centre."""
    return (np.arange(length) - (length - 1) / 2) ** np.arange(3)[:, None]


@kernel
def _bilinear(image: np.ndarray, warp: np.ndarray) -> np.ndarray:
    height, width, n_channels = image.shape
    result, side = np.empty_like(image), np.sqrt(height * width)
    middle_y, middle_x = (height - 1) / 2, (width - 1) / 2
    for i in range(height):
        for j in range(width):
            y = middle_y + warp[0] * (i - middle_y) + warp[1] * (j - middle_x) + warp[2] * side
            x = middle_x + warp[3] * (i - middle_y) + warp[4] * (j - middle_x) + warp[5] * side
            # Written so that NaN, too, lands inside the image.
            y, x = min(y, height - 1.0) if y > 0 else 0.0, min(x, width - 1.0) if x > 0 else 0.0
            top, left = np.uint32(y), np.uint32(x)
            bottom, right = np.uint32(min(top + 1, height - 1)), np.uint32(min(left + 1, width - 1))
            v, u = np.float32(y - top), np.float32(x - left)
            for c in range(n_channels):
                upper = image[top, left, c] + u * (image[top, right, c] - image[top, left, c])
                lower = image[bottom, left, c] + u * (image[bottom, right, c] - image[bottom, left, c])
                result[i, j, c] = upper + v * (lower - upper)
    return result
