"""One colour mode and one intensity scale for a whole data set."""

from dataclasses import dataclass

import numpy as np

from selftaught.store import stored

_LUMA = np.array([0.299, 0.587, 0.114], np.float32)  # ITU-R BT.601
_TAIL = 0.001  # the share of pixels that the contrast stretch leaves outside 0..1 at either end


@stored("image-intensity")
@dataclass
class Intensity:
    """Maps raw pixels to about 0..1: divide by their type's white, then stretch `low`..`high`."""

    whites: dict[str, float]  # by the kind of number: "u" for deep integers, "f" for floats
    low: np.ndarray  # per channel
    high: np.ndarray
    limits: tuple[float, float] = (-4.0, 5.0)  # four ranges beyond 0..1, so that a hot pixel cannot rule

    @classmethod
    def learn(cls, pixels: list[np.ndarray], ordinary: bool) -> "Intensity":
        """From some pixels (count, channels) of each image; `ordinary` ones are grey or RGB."""
        whites = {}
        for kind in {_kind(some) for some in pixels if some.dtype != np.uint8}:
            whites[kind] = _white(np.concatenate([some.ravel() for some in pixels if _kind(some) == kind]))
        n_channels = pixels[0].shape[1]
        if ordinary:
            n_channels = 3 if any((some != some[:, :1]).any() for some in pixels) else 1
        nominal = cls(whites, np.zeros(n_channels, np.float32), np.ones(n_channels, np.float32))
        values = np.concatenate([nominal.in_mode(some) / nominal.white(some) for some in pixels])
        values = values.reshape(-1, 1) if ordinary else values
        low, high = np.array([_range(channel) for channel in values.T], np.float32).T
        return cls(whites, np.resize(low, n_channels), np.resize(high, n_channels))

    def white(self, image: np.ndarray) -> float:
        """The raw value of white in `image`."""
        if image.dtype == np.uint8:
            return 255.0
        return self.whites.get(_kind(image)) or _white(image)

    def scaled(self, pixels: np.ndarray, white: float) -> np.ndarray:
        """Raw pixels (..., channels) in the data set's colour mode and scale."""
        # NumPy broadcasts slowly over a few channels, so the factors are repeated along a whole row.
        values, width = self.in_mode(pixels), pixels.shape[-2]
        values = values / np.float32(white) - self.low[None].repeat(width, axis=0)
        values /= (self.high - self.low)[None].repeat(width, axis=0)
        return values.clip(*self.limits, out=values)

    def in_mode(self, pixels: np.ndarray) -> np.ndarray:
        values = np.asarray(pixels, np.float32)
        if values.shape[-1] == len(self.low):
            return values
        return np.repeat(grey(values)[..., None], len(self.low), axis=-1)


def grey(pixels: np.ndarray) -> np.ndarray:
    """Brightness of pixels (..., channels)."""
    if pixels.shape[-1] == 3:
        return (pixels.reshape(-1, 3) @ _LUMA).reshape(pixels.shape[:-1])
    return pixels[..., 0] if pixels.shape[-1] == 1 else pixels.mean(axis=-1)


def _kind(image: np.ndarray) -> str:
    return "" if image.dtype == np.uint8 else "f" if image.dtype.kind == "f" else "u"


def _white(values: np.ndarray) -> float:
    """The smallest usual white that holds the values: 12-bit data in a 16-bit file keeps its contrast."""
    top = values.max()
    usual = (1, 255, 4095) if values.dtype.kind == "f" else (255, 4095)
    return float(next((white for white in usual if top <= white), 65535))


def _range(values: np.ndarray) -> tuple[float, float]:
    for tail in _TAIL, 0:  # rare spots may be all that varies
        low, high = np.quantile(values, [tail, 1 - tail])
        if high > low:
            return low, high
    return 0.0, 1.0
