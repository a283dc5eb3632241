"""Pictures and scientific images to upright, opaque (height, width, channels) arrays."""

import io
import struct
from functools import partial
from pathlib import Path
from typing import IO, Any

import numpy as np

from selftaught.data import limits
from selftaught.data.schema import Schema
from selftaught.errors import InputError
from selftaught.kinds.images.decoding import tiff
from selftaught.kinds.images.decoding.pixels import (
    ORIENTATION_TAG,
    Planes,
    array_planes,
    on_white,
    storable,
    upright,
)

# Pillow tells formats by their content, and would hand some others (EPS) to an outside program.
_FORMATS = ("JPEG", "PNG", "BMP", "GIF", "WEBP", "TIFF", "PPM", "JPEG2000", "AVIF")


def decode_image(item: Any, schema: Schema, min_side: int | None) -> np.ndarray:
    """Decode a path, a file's content, an array or a Pillow image."""
    if hasattr(item, "getexif"):
        return _from_pillow(item, min_side)
    if (planes := raw_planes(item, schema, min_side)) is not None:
        return planes.image(schema)
    with _opened(item) as file:
        return _read_picture(file, min_side)


def raw_planes(item: Any, schema: Schema | None, min_side: int | None = None) -> Planes | None:
    """The planes of an array or a TIFF, whose channels may be anything; None for other pictures."""
    if hasattr(item, "getexif"):
        return None
    if not isinstance(item, Path | bytes):
        return array_planes(np.asanyarray(item), schema)
    if isinstance(item, Path) and item.suffix.lower() == ".npy":
        return array_planes(np.load(item, mmap_mode="r"), schema)
    with _opened(item) as file:
        if file.read(4) not in tiff.MAGIC:
            return None
        file.seek(0)
        return tiff.tiff_planes(file, schema is None or schema.whole_tiffs, partial(_pages, file, min_side))


def image_width(channels: int) -> int:
    """The channels as a schema counts them: 0 for grey and colour, which mix freely."""
    return 0 if channels in (1, 3) else channels


def _opened(item: Path | bytes) -> IO[bytes]:
    return io.BytesIO(item) if isinstance(item, bytes) else item.open("rb")


def _pages(file: IO[bytes], min_side: int | None, pages: list[int]) -> np.ndarray:
    from PIL import Image

    if pages == [0]:
        return _read_picture(file, min_side)
    with Image.open(file, formats=["TIFF"]) as image:
        layers = []
        for page in pages:
            image.seek(page)
            layers.append(_from_pillow(image, min_side))
        return np.concatenate(layers, axis=2)


def _read_picture(file: IO[bytes], min_side: int | None) -> np.ndarray:
    from PIL import Image, UnidentifiedImageError

    start = file.read(26)
    try:
        with Image.open(file, formats=_FORMATS) as image:
            limits.check(image.width * image.height, limits.PIXELS, "pixels")
            if image.format == "PNG" and start[24] == 16:
                return _read_deep_png(file, _orientation(image))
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
        return upright(storable(np.atleast_3d(image)), orientation)
    mode = "L" if image.mode in ("1", "L", "LA", "La") else "RGB"
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    image = image if image.mode == mode else image.convert(mode)
    if min_side and (factor := min(image.size) // min_side) > 1:
        image = image.reduce(factor)
    return upright(np.atleast_3d(np.asarray(image)), orientation)


def _orientation(image: Any) -> int:
    try:
        return image.getexif().get(ORIENTATION_TAG, 1)
    except (SyntaxError, ValueError, struct.error):  # broken metadata; viewers show the picture anyway
        return 1


def _read_deep_png(file: IO[bytes], orientation: int) -> np.ndarray:
    from imagecodecs import png_decode  # Pillow cuts 16-bit colour to 8 bits

    file.seek(0)
    image = np.atleast_3d(png_decode(file.read()))
    return upright(on_white(image) if image.shape[2] in (2, 4) else image, orientation)
