import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from selftaught import InputError, SelfTaughtClassifier, SelfTaughtFeatures
from selftaught.kinds.images.geometry import deskewing, resized, warped
from selftaught.kinds.images.gradients import gradient_windows

Y = np.arange(12) % 2


def blobs(rng, side, channels=1):
    smooth = ndimage.gaussian_filter(rng.normal(size=(side, side, channels)), (side / 14, side / 14, 0))
    return 0.5 + 0.4 * smooth / np.abs(smooth).max()


def as_bytes(image):
    return (image.clip(0, 1) * 255).round().astype(np.uint8)


def accuracy(make, **settings):
    rng = np.random.default_rng(0)
    model = SelfTaughtClassifier(kind="image", **settings).fit([make(rng, k) for k in Y], Y)
    return model.score([make(rng, k) for k in Y], Y)


def test_a_ramp_votes_for_one_direction():
    windows = gradient_windows(np.tile(np.arange(40) / 40, (32, 1)), floor=0)
    assert windows.shape == (5, 7, 128)
    np.testing.assert_allclose((windows[..., ::8] ** 2).sum(axis=-1), 1, atol=1e-5)


@pytest.mark.parametrize("shape", [(1, 1), (9, 31), (40, 26)])
def test_warping_matches_scipy(shape):
    rng = np.random.default_rng(0)
    image, warp = rng.random((*shape, 2), np.float32), np.eye(2, 3) + rng.normal(0, 0.3, (2, 3))
    centre = (np.array(shape) - 1) / 2
    offset = centre - warp[:, :2] @ centre + warp[:, 2] * np.sqrt(np.prod(shape))
    expected = ndimage.affine_transform(image[..., 1], warp[:, :2], offset, order=1, mode="nearest")
    np.testing.assert_allclose(warped(image, warp)[..., 1], expected, atol=1e-6)


@pytest.mark.parametrize("side", [5, 28, 90])
def test_resizing_a_small_image_matches_pillow(side):
    plane = np.random.default_rng(0).random((41, 63), np.float32)
    found = resized(plane[..., None], side, 4)[..., 0]
    expected = Image.fromarray(plane).resize(found.shape[::-1], Image.Resampling.BICUBIC, reducing_gap=3)
    np.testing.assert_allclose(found, expected, atol=1e-5)


@pytest.mark.parametrize("cell", [1, 3, 4])
def test_descriptors_equal_their_definition(cell):
    image = np.random.default_rng(0).random((4 * cell, 4 * cell), np.float32)
    down, across = np.gradient(image)
    turns = (np.arctan2(down, across)[..., None] * 4 / np.pi - np.arange(8) + 4) % 8 - 4
    votes = np.hypot(down, across)[..., None] * (1 - np.abs(turns)).clip(0)
    nearness = (1 - np.abs((np.arange(4 * cell) + 0.5) / cell - 0.5 - np.arange(4)[:, None])).clip(0)
    cells = np.einsum("iy,jx,yxk->ijk", nearness, nearness, votes).ravel()
    np.testing.assert_allclose(
        gradient_windows(image, cell, floor=0)[0, 0] ** 2, cells / cells.sum(), atol=1e-6
    )


def test_deskewing_undoes_slant_and_shift():
    bar = np.zeros((40, 40, 1), np.float32)
    bar[10:30, 17:23] = 1
    leaning = warped(bar, np.array([[1, 0, 0.05], [0.4, 1, -0.1]]))
    upright = [warped(image, deskewing(image, 0.22)) for image in (bar, leaning)]
    assert np.abs(upright[0] - upright[1]).sum() < 0.15 * upright[0].sum()


def test_fine_texture_in_a_large_image_is_seen():
    def make(rng, k):
        stripes = 0.03 * (np.indices((900, 900))[k] % 2)
        return as_bytes(np.kron(blobs(rng, 30)[..., 0], np.ones((30, 30))) + stripes)

    assert accuracy(make) == 1


def test_brightness_alone_can_be_the_class():
    assert accuracy(lambda rng, k: (blobs(rng, 24) * 2e-6 + k * 1e-6).astype(np.float32)) == 1


def test_one_faint_channel_of_five_can_be_the_class():
    def make(rng, k):
        image = blobs(rng, 24, 5) * [3000, 3000, 3000, 3000, 20]
        image[..., 4] += 10 * (np.indices((24, 24))[k] // 2 % 2)
        return image.astype(np.uint16)

    assert accuracy(make) == 1


def test_mirror_images_differ_unless_the_user_says_otherwise():
    images = [as_bytes(blobs(np.random.default_rng(seed), 28)) for seed in range(8)]

    def change(vary, other):
        features = SelfTaughtFeatures(kind="image", vary=vary).fit(images).transform([images[0], other])
        return np.linalg.norm(features[0] - features[1])

    mirrored, turned = images[0][:, ::-1], np.rot90(images[0])
    assert change(None, mirrored) > 0.5
    assert change("mirror", mirrored) < 1e-2 < change("mirror", turned)
    assert change("rotate", turned) < 1e-2
    with pytest.raises(InputError, match="mirror, flip, rotate"):
        change("spin", turned)


def test_deep_copies_match_the_8_bit_image():
    images = [as_bytes(blobs(np.random.default_rng(seed), 28)) for seed in range(8)]
    learned = SelfTaughtFeatures(kind="image").fit(images)
    wide = images[0].astype(np.uint16)
    copies = [
        images[0],
        wide * 257,
        (wide * (4095 / 255)).round().astype(np.uint16),
        np.repeat(images[0], 3, 2),
    ]
    features = learned.transform(copies)
    assert np.linalg.norm(features - features[0], axis=1).max() < 0.05


@pytest.mark.parametrize("side", [20, 70])
def test_any_size_gives_finite_features(side):
    rng = np.random.default_rng(0)
    learned = SelfTaughtFeatures(kind="image").fit([as_bytes(blobs(rng, side, 3)) for _ in range(3)])
    shapes = [(1, 1, 1), (2, 900, 3), (700, 3, 1), (1100, 1300, 3)]
    odd = [rng.integers(256, size=shape, dtype=np.uint8) for shape in shapes] + [
        np.zeros((9, 9, 1), np.uint8)
    ]
    assert np.isfinite(learned.transform(odd)).all()
