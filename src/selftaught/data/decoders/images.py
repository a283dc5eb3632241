"""Pictures and scientific images to upright, opaque (height, width, channels) arrays."""

import struct
from pathlib import Path
from typing import Any

import numpy as np

from selftaught.data import limits
from selftaught.errors import InputError

_ORIENTATION = 274
_TIFF_MAGIC = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
# Pillow tells formats by their content, and would hand some others (EPS) to an outside program.
_FORMATS = ("JPEG", "PNG", "BMP", "GIF", "WEBP", "TIFF", "PPM", "JPEG2000", "AVIF")


def decode_image(item: Any, min_side: int | None) -> np.ndarray:
    if hasattr(item, "getexif"):
        return _from_pillow(item, min_side)
    if not isinstance(item, Path):
        return _from_array(np.asarray(item))
    if item.suffix.lower() == ".npy":
        return _from_array(np.load(item, mmap_mode="r"))
    with item.open("rb") as file:
        start = file.read(26)
    if start.startswith(_TIFF_MAGIC) and (image := _read_scientific_tiff(item)) is not None:
        return image
    return _read_picture(item, start, min_side)


def image_width(image: np.ndarray) -> int:
    """Its channels, or 0 for grey and colour, which mix freely."""
    return 0 if image.shape[2] in (1, 3) else image.shape[2]


def _read_picture(path: Path, start: bytes, min_side: int | None) -> np.ndarray:
    from PIL import Image, UnidentifiedImageError

    try:
        with Image.open(path, formats=_FORMATS) as image:
            limits.check(image.width * image.height, limits.PIXELS, "pixels")
            if image.format == "PNG" and start[24] == 16:
                return _read_deep_png(path, _orientation(image))
            if min_side:
                image.draft(None, (min_side, min_side))
            return _from_pillow(image, min_side)
    except UnidentifiedImageError:
        raise InputError("damaged, or not JPEG, PNG, TIFF, BMP, GIF, WebP, AVIF or PNM") from None
    except Image.DecompressionBombError:
        raise InputError(f"has more than the limit of {limits.PIXELS:,} pixels") from None


def _from_pillow(image: Any, min_side: int | None) -> np.ndarray:
    from PIL import Image

    image.load()  # first: loading a TIFF turns it upright and drops the tag
    orientation = _orientation(image)
    if image.mode.startswith(("I", "F")):
        return _upright(_from_array(np.asarray(image)), orientation)
    mode = "L" if image.mode in ("1", "L", "LA", "La") else "RGB"
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    image = image if image.mode == mode else image.convert(mode)
    if min_side and (factor := min(image.size) // min_side) > 1:
        image = image.reduce(factor)
    return _upright(np.atleast_3d(np.asarray(image)), orientation)


def _orientation(image: Any) -> int:
    try:
        return image.getexif().get(_ORIENTATION, 1)
    except (SyntaxError, ValueError, struct.error):  # broken metadata; viewers show the picture anyway
        return 1


def _read_deep_png(path: Path, orientation: int) -> np.ndarray:
    from imagecodecs import png_decode  # Pillow cuts 16-bit colour to 8 bits

    image = np.atleast_3d(png_decode(path.read_bytes()))
    return _upright(_on_white(image) if image.shape[2] in (2, 4) else image, orientation)


def _read_scientific_tiff(path: Path) -> np.ndarray | None:
    """Pages and samples as channels; None for an ordinary picture, whose colours Pillow knows better."""
    from tifffile import PHOTOMETRIC, TiffFile

    with TiffFile(path) as tiff:
        first = min(tiff.series, key=lambda series: series.keyframe.is_reduced)  # not a thumbnail
        page = first.keyframe
        stacks = [series for series in tiff.series if series.shape == first.shape]
        pixels = page.imagelength * page.imagewidth
        limits.check(pixels, limits.PIXELS, "pixels")
        limits.check(first.size * len(stacks), limits.IMAGE_VALUES, "values")
        limits.check(first.size * len(stacks) // pixels, limits.CHANNELS, "channels")
        if page.photometric not in (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.RGB):
            return None
        plane = [first.axes.index("Y"), first.axes.index("X")]
        layers = [np.moveaxis(series.asarray(maxworkers=1), plane, [0, 1]) for series in stacks]
        image = np.concatenate([layer.reshape(*layer.shape[:2], -1) for layer in layers], axis=2)
        if image.dtype.kind in "bu" and page.photometric == PHOTOMETRIC.MINISWHITE:
            image = ~image if image.dtype == bool else (1 << page.bitspersample) - 1 - image
        if image.dtype == np.uint8 and page.bitspersample < 8:
            image = image * (255 // ((1 << page.bitspersample) - 1))
        if image.shape[2] == page.samplesperpixel and any(page.extrasamples) and _ends_in_alpha(image):
            image = _on_white(image, premultiplied=page.extrasamples[-1] == 1)
        return _upright(_storable(image), page.tags.valueof(_ORIENTATION, 1))


def _from_array(image: np.ndarray) -> np.ndarray:
    if image.ndim not in (2, 3) or not image.size:
        raise InputError(f"an image must be (height, width) or (height, width, channels), not {image.shape}")
    if image.ndim == 3 and image.shape[0] <= 4 < min(image.shape[1:]):
        image = np.moveaxis(image, 0, 2)
    image = np.atleast_3d(image)
    limits.check(image.size, limits.IMAGE_VALUES, "values")
    limits.check(image.shape[2], limits.CHANNELS, "channels")
    return _storable(_on_white(image) if image.shape[2] == 4 and _ends_in_alpha(image) else image)


def _ends_in_alpha(image: np.ndarray) -> bool:
    """Writers call any fourth channel alpha; a real one is flat, or mostly fully opaque or clear."""
    if image.dtype.kind != "u":
        return False
    alpha, top = image[..., -1], np.iinfo(image.dtype).max
    mostly_extreme = alpha.max() == top and np.mean((alpha == 0) | (alpha == top)) > 0.5
    return bool(mostly_extreme or (image.dtype == np.uint8 and alpha.min() == alpha.max() > 0))


def _on_white(image: np.ndarray, premultiplied: bool = False) -> np.ndarray:
    white = np.float32(np.iinfo(image.dtype).max)
    alpha = image[..., -1:] / white
    colour = image[..., :-1] * (np.float32(1) if premultiplied else alpha)
    return np.rint(np.minimum(colour + white * (1 - alpha), white)).astype(image.dtype)


def _storable(image: np.ndarray) -> np.ndarray:
    """As uint8, uint16 or finite float32; pixels without a value take their channel's median."""
    if image.dtype == bool:
        return image.astype(np.uint8) * np.uint8(255)
    if image.dtype.kind == "u" and image.itemsize <= 2:
        return np.asarray(image, dtype=f"u{image.itemsize}")
    if image.dtype.kind not in "iuf":
        raise InputError(f"pixels must be real numbers, not {image.dtype}")
    with np.errstate(over="ignore"):
        image = np.array(image, dtype=np.float32)
    for channel in np.moveaxis(image, 2, 0):
        if not (finite := np.isfinite(channel)).any():
            raise InputError("a channel has no finite pixel")
        if not finite.all():
            channel[~finite] = np.median(channel[finite])
    return image


def _upright(image: np.ndarray, orientation: Any) -> np.ndarray:
    if orientation in (5, 6, 7, 8):
        image = image.swapaxes(0, 1)
    rows = -1 if orientation in (3, 4, 7, 8) else 1
    columns = -1 if orientation in (2, 3, 6, 7) else 1
    return np.ascontiguousarray(image[::rows, ::columns])
