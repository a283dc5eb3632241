"""The colour and texture blocks of photos, and the weight that a few labels give them."""

import numpy as np
import pytest
from scipy import ndimage

from selftaught import SelfTaughtClassifier
from selftaught.kinds.images.statistics import PhotoStatistics


def test_local_patterns_equal_their_definition():
    image = np.random.default_rng(0).random((14, 19, 1), np.float32)
    ring = [(-1, -1), (-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1)]
    differences = np.array([(np.roll(image, (-y, -x), (0, 1)) - image)[1:-1, 1:-1].ravel() for y, x in ring])
    signs, sizes = (
        np.where((bits != np.roll(bits, 1, axis=0)).sum(axis=0) <= 2, bits.sum(axis=0), 9)
        for bits in (differences >= 0, abs(differences) > abs(differences).mean())
    )
    expected = np.bincount(10 * signs + sizes, minlength=100) / len(signs)
    np.testing.assert_allclose(
        PhotoStatistics(radii=(1,), tie=0).local_patterns(image) ** 2, expected, atol=1e-6
    )


def test_the_palette_keeps_the_mean_colour():
    image, own = np.random.default_rng(0).random((20, 20, 3), np.float32) ** [1, 2, 3], PhotoStatistics()
    shares = np.expm1(own.palette(image)) * own.rare_share
    np.testing.assert_allclose(
        np.indices((9, 9, 9)).reshape(3, -1) @ shares / 8, image.mean((0, 1)), atol=1e-4
    )


@pytest.mark.parametrize("shape", [(1, 1, 1), (3, 200, 2), (64, 64, 7)])
def test_any_picture_has_finite_local_patterns(shape):
    assert np.isfinite(PhotoStatistics().local_patterns(np.zeros(shape, np.float32))).all()


def test_three_labels_a_class_show_that_only_colour_matters():
    rng, y = np.random.default_rng(0), np.arange(48) % 2

    def picture(tinted):
        shapes = ndimage.gaussian_filter(rng.normal(size=(64, 64, 1)), (*rng.uniform(1, 8, 2), 0))
        colour = np.array([110 + 9 * tinted, 120, 110 - 9 * tinted]) + rng.normal(0, 8)
        return (colour + 60 * shapes / abs(shapes).max()).astype(np.uint8)

    X = [picture(own) for own in y]
    assert SelfTaughtClassifier(kind="image").fit(X[:6], y[:6], estimate=False).score(X[6:], y[6:]) > 0.9
