"""A TIFF's pages and samples as channels."""

from collections.abc import Callable
from typing import IO, Any

import numpy as np

from selftaught.data import limits
from selftaught.errors import InputError
from selftaught.kinds.images.decoding.pixels import ORIENTATION_TAG, Planes, storable

MAGIC = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
# These formats' metadata may name other files, which tifffile would read as well.
_OWN_PAGES_ONLY = {"is_ome": False, "is_mmstack": False, "is_ndtiff": False}
_PLAIN = ("MINISBLACK", "MINISWHITE", "RGB")
_MOST_PAGES = 4 * limits.CHANNELS  # with room for each one's thumbnail, levels and mask
_LARGEST_PREVIEW = 0.5  # of the image's pixels; a pyramid's next level has a quarter


def tiff_planes(file: IO[bytes], whole: bool, pictures: Callable[[list[int]], np.ndarray]) -> Planes:
    """A TIFF's planes. `pictures` decodes numbered pages with Pillow, which knows their colours better.

    For `whole`, see `Schema.whole_tiffs`.
    """
    from tifffile import TiffFile

    with TiffFile(file, **(_OWN_PAGES_ONLY if whole else {})) as tiff:
        stacks = _full_size(_stacks(tiff)) if whole else _like_the_first(tiff.series)
        page, values = stacks[0].keyframe, sum(stack.size for stack in stacks)
        limits.check(_pixels(page), limits.PIXELS, "pixels")
        limits.check(values * (3 if _colours(page) == "PALETTE" else 1), limits.IMAGE_VALUES, "values")
        limits.check(values // _pixels(page), limits.CHANNELS, "channels")
        alone = values == page.size
        if not whole and _colours(page) not in _PLAIN:
            return Planes(pictures([0]))
        if _is_picture(page, alone):
            return Planes(pictures([frame.index for stack in stacks for frame in stack.pages]))
        layers = [_channels(stack) for stack in stacks]
        palettes = [place for place, stack in enumerate(stacks) if _colours(stack.keyframe) == "PALETTE"]
        tables = [stacks[place].pages[0].aspage().colormap for place in palettes]
        if alone or not (tiff.is_imagej or all(map(_is_ramp, tables))):
            is_grey = not alone and all((table == table[0]).all() for table in tables)
            for place, table in zip(palettes, tables, strict=True):
                layers[place] = _looked_up(layers[place], table[:1] if is_grey else table)
        image = np.concatenate(layers, axis=2)
        alpha = alone and any(page.extrasamples)
        return Planes(
            image, alpha, alpha and page.extrasamples[-1] == 1, page.tags.valueof(ORIENTATION_TAG, 1)
        )


def _stacks(tiff: Any) -> list[Any]:
    """The pages one by one, since metadata may miscount them, unless one page's tags stand for many."""
    from tifffile import TiffPageSeries

    if len(tiff.pages) == 1 or (
        (tiff.is_shaped or tiff.is_imagej) and any(s.is_truncated for s in tiff.series)
    ):
        return tiff.series
    limits.check(len(tiff.pages), _MOST_PAGES, "pages")
    return [TiffPageSeries([page]) for page in tiff.pages]


def _full_size(stacks: list[Any]) -> list[Any]:
    """All but thumbnails, pyramid levels and masks."""
    if not stacks:
        raise InputError("has no pages")
    stacks = [
        stack for stack in stacks if not stack.keyframe.is_reduced and not stack.keyframe.is_mask
    ] or stacks[:1]
    largest = max((stack.keyframe for stack in stacks), key=_pixels)
    kept = [stack for stack in stacks if _pixels(stack.keyframe) > _LARGEST_PREVIEW * _pixels(largest)]
    if len(sizes := {f"{stack.keyframe.imagewidth} x {stack.keyframe.imagelength}" for stack in kept}) > 1:
        some = ", ".join(sorted(sizes)[:3])
        raise InputError(f"its pages differ in size ({some}), so they are no channels; save them apart")
    return kept


def _like_the_first(stacks: list[Any]) -> list[Any]:
    first = min(stacks, key=lambda stack: stack.keyframe.is_reduced)
    return [stack for stack in stacks if stack.shape == first.shape]


def _pixels(page: Any) -> int:
    return page.imagelength * page.imagewidth


def _colours(page: Any) -> str:
    from tifffile import PHOTOMETRIC

    return next((model.name for model in PHOTOMETRIC if model == page.photometric), "")


def _is_picture(page: Any, alone: bool) -> bool:
    """Whether its values only stand for colours, in a way that Pillow can convert."""
    if _colours(page) == "SEPARATED":
        return page.samplesperpixel - len(page.extrasamples) == 4 and page.dtype.kind == "u"
    converted = ("YCBCR", "CIELAB", "PALETTE") if alone else ("YCBCR", "CIELAB")
    return _colours(page) in converted and page.dtype.itemsize == 1


def _channels(stack: Any) -> np.ndarray:
    page = stack.keyframe
    image = np.moveaxis(stack.asarray(maxworkers=1), [stack.axes.index("Y"), stack.axes.index("X")], [0, 1])
    image = image.reshape(*image.shape[:2], -1)
    if _colours(page) == "PALETTE":
        return image.astype(np.uint8) if image.dtype == bool else image
    if image.dtype.kind in "bu" and _colours(page) == "MINISWHITE":
        image = ~image if image.dtype == bool else (1 << page.bitspersample) - 1 - image
    if image.dtype == np.uint8 and page.bitspersample < 8:
        image = image * (255 // ((1 << page.bitspersample) - 1))
    return storable(image)


def _is_ramp(table: np.ndarray) -> bool:
    """Whether a palette only rises from dark to bright, and so just tints measured values for display."""
    return bool((table[:, 1:] >= table[:, :-1]).all() and (table[:, -1] > table[:, 0]).any())


def _looked_up(indices: np.ndarray, table: np.ndarray) -> np.ndarray:
    table = (table >> 8).astype(np.uint8) if indices.itemsize == 1 else table
    return table.T.take(indices, axis=0).reshape(*indices.shape[:2], -1)
