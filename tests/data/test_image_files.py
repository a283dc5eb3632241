import io
import struct
import zlib

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps

from selftaught.data import Samples, Schema
from selftaught.data.sources import Held
from selftaught.errors import InputError
from selftaught.reading import as_samples

RNG = np.random.default_rng(0)
COLOUR = RNG.integers(0, 256, (4, 6, 3), dtype=np.uint8)
DEEP = RNG.integers(0, 65536, (8, 10, 3), dtype=np.uint16)


def decoded(source, **hints):
    [image], problems = as_samples(source).decode(**hints)
    assert not problems
    return image


def problem(source):
    values, problems = as_samples(source).decode()
    assert not values
    return problems[0]


def test_avif_is_read_and_turned_upright(tmp_path):
    exif = Image.Exif()
    exif[274] = 6
    Image.fromarray(COLOUR).save(path := tmp_path / "a.avif", exif=exif)
    assert decoded(path).shape == (6, 4, 3)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("ending", ["jpg", "png", "tif", "webp"])
def test_pictures_are_turned_upright(tmp_path, orientation, ending):
    exif = Image.Exif()
    exif[274] = orientation
    Image.fromarray(COLOUR).save(path := tmp_path / f"a.{ending}", exif=exif)
    with Image.open(io.BytesIO(path.read_bytes())) as stored:
        expected = np.asarray(ImageOps.exif_transpose(stored))
    assert expected.shape == ((6, 4, 3) if orientation > 4 else (4, 6, 3))
    np.testing.assert_array_equal(decoded(path), expected)


@pytest.mark.parametrize("ending", ["jpg", "tif"])
def test_cmyk_grey_and_rgb_load_as_they_look(tmp_path, ending):
    for mode in ("CMYK", "L", "RGB"):
        Image.new("RGB", (8, 8), (200, 40, 90)).convert(mode).save(tmp_path / f"{mode}.{ending}")
    (cmyk, grey, rgb), problems = as_samples(tmp_path).decode()
    assert not problems
    assert grey.shape == (8, 8, 1)
    np.testing.assert_allclose([cmyk[4, 4], rgb[4, 4]], [[200, 40, 90]] * 2, atol=3)


@pytest.mark.parametrize("top", [4095, 65535])
@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize("ending", ["png", "tif"])
def test_deep_pictures_keep_every_bit(tmp_path, top, channels, ending):
    image = np.ascontiguousarray(DEEP[..., :channels] & top)
    imagecodecs.imwrite(path := tmp_path / f"a.{ending}", image.squeeze())
    assert decoded(path).dtype == np.uint16
    np.testing.assert_array_equal(decoded(path), image)


@pytest.mark.parametrize("ending", ["png", "tif", "webp"])
def test_what_lies_under_transparent_pixels_does_not_show(tmp_path, ending):
    alpha = np.full((4, 6, 1), 255, np.uint8)
    alpha[:2] = 0
    Image.fromarray(np.dstack([COLOUR, alpha])).save(
        path := tmp_path / f"a.{ending}", lossless=True, exact=True
    )
    np.testing.assert_array_equal(decoded(path), np.where(alpha, COLOUR, 255))


def test_one_transparent_colour_becomes_white(tmp_path):
    Image.fromarray(COLOUR).save(path := tmp_path / "a.png", transparency=tuple(COLOUR[0, 0].tolist()))
    expected = COLOUR.copy()
    expected[0, 0] = 255
    np.testing.assert_array_equal(decoded(path), expected)


def test_deep_transparency_is_blended_on_white(tmp_path):
    (path := tmp_path / "a.png").write_bytes(imagecodecs.png_encode(np.dstack([DEEP, 0 * DEEP[..., :1]])))
    assert (decoded(path) == 65535).all()


@pytest.mark.parametrize("ending", ["png", "gif", "tif", "bmp"])
def test_palette_order_does_not_matter(tmp_path, ending):
    colours, indices = COLOUR[0], np.arange(24, dtype=np.uint8).reshape(4, 6) % 6
    for order in (np.arange(6), np.arange(6)[::-1]):
        image = Image.fromarray(order[indices].astype(np.uint8))
        image.putpalette(colours[order].tobytes())
        image.save(path := tmp_path / f"a.{ending}")
        np.testing.assert_array_equal(decoded(path), colours[indices])


def test_a_truncated_file_is_named_and_the_rest_stay_in_order(tmp_path):
    for i in range(5):
        Image.fromarray(RNG.integers(0, 255, (64, 40 + i), dtype=np.uint8)).save(tmp_path / f"{i}.jpg")
    (tmp_path / "2.jpg").write_bytes((tmp_path / "2.jpg").read_bytes()[:-600])
    (tmp_path / "3.jpg").write_bytes(b"")
    images, problems = as_samples(tmp_path).decode()
    assert [image.shape[1] for image in images] == [40, 41, 44]
    assert "truncated" in problems[2]
    assert problems[3] == "the file is empty"


@pytest.mark.parametrize("compression", [None, "lzw", "zlib", "packbits", "zstd"])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.int16, np.float32, np.float64])
def test_tiff_pages_become_channels_with_raw_values(tmp_path, compression, dtype):
    stack = (RNG.random((5, 8, 10)) * 200 - (np.dtype(dtype).kind != "u") * 100).astype(dtype)
    tifffile.imwrite(path := tmp_path / "a.tiff", stack, compression=compression, byteorder=">")
    assert as_samples(path).schema.width == 5
    np.testing.assert_allclose(decoded(path), stack.transpose(1, 2, 0), rtol=1e-6)


def test_tiff_channels_are_the_same_however_they_were_stored(tmp_path):
    stack = RNG.integers(0, 4096, (4, 8, 10), dtype=np.uint16)
    for page in stack:
        tifffile.imwrite(tmp_path / "appended.tif", page, append=True)
    tifffile.imwrite(tmp_path / "imagej.tif", stack, imagej=True)
    tifffile.imwrite(tmp_path / "ome.ome.tif", stack, photometric="minisblack")
    tifffile.imwrite(tmp_path / "called_rgba.tif", stack.transpose(1, 2, 0), photometric="rgb")
    tifffile.imwrite(tmp_path / "planes.tif", stack, photometric="minisblack", planarconfig="separate")
    np.save(tmp_path / "array.npy", stack)
    images, _ = as_samples(tmp_path, kind="image").decode()
    np.testing.assert_array_equal(images, [stack.transpose(1, 2, 0)] * 6)


def test_white_is_zero_and_bilevel_tiffs_load_as_they_look(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", COLOUR[..., 0], photometric="miniswhite")
    np.testing.assert_array_equal(decoded(tmp_path / "a.tif"), 255 - COLOUR[..., :1])
    Image.fromarray(COLOUR[..., 0] > 127).save(tmp_path / "b.tif", compression="group4")
    np.testing.assert_array_equal(decoded(tmp_path / "b.tif"), 255 * (COLOUR[..., :1] > 127))


def test_pixels_without_a_value_take_the_median():
    image = decoded([np.array([[1, 2], [9, np.nan]])[..., None]])
    np.testing.assert_array_equal(image[..., 0], [[1, 2], [9, 2]])


@pytest.mark.parametrize("ending", ["jpg", "png"])
def test_shrinking_keeps_the_side_that_was_asked_for(tmp_path, ending):
    Image.new("RGB", (1000, 700)).save(path := tmp_path / f"a.{ending}")
    assert 100 <= min(decoded(path, min_side=100).shape[:2]) < 200


def test_other_channels_are_refused_with_both_counts(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", np.zeros((5, 8, 8), np.uint16))
    with pytest.raises(InputError, match="has 5 channels, but the model has 1 or 3"):
        as_samples(tmp_path, like=Schema("image"))
    Image.fromarray(COLOUR).save(tmp_path / "b.png")
    assert list(as_samples(tmp_path, like=Schema("image", 5)).decode()[1]) == [1]


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [13_300, 100_000])
def test_too_many_pixels_are_refused_from_the_header(tmp_path, side):
    data = bytearray(imagecodecs.png_encode(COLOUR))
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    (path := tmp_path / "a.png").write_bytes(data)
    assert "limit of 175,000,000" in problem(path)


def test_postscript_under_a_pictures_name_is_not_run(tmp_path):
    (path := tmp_path / "a.jpg").write_text("%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n")
    assert "not JPEG" in problem(path)


@pytest.mark.parametrize("ending", ["jpg", "png", "webp"])
def test_broken_metadata_does_not_cost_the_picture(tmp_path, ending):
    Image.fromarray(COLOUR).save(path := tmp_path / f"a.{ending}", exif=b"Exif\0\0garbage!!!!", dpi=(72, 72))
    assert decoded(path).shape == COLOUR.shape


def test_a_tiffs_thumbnail_is_not_the_image(tmp_path):
    with tifffile.TiffWriter(path := tmp_path / "a.tif") as tiff:
        tiff.write(COLOUR, subfiletype=1, metadata=None)
        tiff.write(DEEP, metadata=None)
    np.testing.assert_array_equal(decoded(path), DEEP)


def test_a_lack_of_memory_is_not_called_damage(tmp_path, monkeypatch):
    Image.fromarray(COLOUR).save(path := tmp_path / "a.png")
    monkeypatch.setattr(Image, "open", lambda *_, **__: np.empty(1 << 60, np.uint8))
    assert problem(path) == "needs more memory than is free"


PAGES = np.repeat(np.repeat(RNG.integers(40, 216, (2, 1, 1, 3), dtype=np.uint8), 16, 1), 16, 2)
INDICES = RNG.integers(0, 256, (5, 8, 10), dtype=np.uint8)
RAMP = np.arange(256, dtype=np.uint16) * 257


@pytest.mark.parametrize(
    ("mode", "compression"),
    [("YCbCr", None), ("YCbCr", "jpeg"), ("CMYK", "tiff_lzw"), ("LAB", None), ("P", None)],
)
def test_a_stack_of_any_colour_type_keeps_every_page(tmp_path, mode, compression):
    first, second = (Image.fromarray(page).convert(mode, palette=Image.Palette.ADAPTIVE) for page in PAGES)
    first.save(path := tmp_path / "a.tif", save_all=True, append_images=[second], compression=compression)
    np.testing.assert_allclose(decoded(path).astype(int), np.dstack(PAGES), atol=10)


@pytest.mark.parametrize(
    ("table", "imagej"),
    [([RAMP] * 3, False), ([0 * RAMP, RAMP, 0 * RAMP], False), ([RAMP, RAMP[::-1], RAMP], True)],
)
def test_a_display_table_leaves_a_stacks_values_alone(tmp_path, table, imagej):
    tifffile.imwrite(path := tmp_path / "a.tif", INDICES, colormap=np.array(table), imagej=imagej)
    np.testing.assert_array_equal(decoded(path), np.dstack(INDICES))


def test_a_palette_of_16_bits_is_looked_up(tmp_path):
    table = RNG.integers(0, 65536, (3, 65536), dtype=np.uint16)
    tifffile.imwrite(path := tmp_path / "a.tif", DEEP[..., 0], photometric="palette", colormap=table)
    np.testing.assert_array_equal(decoded(path), table.T[DEEP[..., 0]])


def test_pages_of_one_size_all_count_and_other_sizes_are_refused(tmp_path):
    for page in (DEEP[:2, :2], DEEP, DEEP[..., 0]):
        tifffile.imwrite(path := tmp_path / "a.tif", page, append=True)
    np.testing.assert_array_equal(decoded(path), DEEP[..., [0, 1, 2, 0]])
    tifffile.imwrite(path, DEEP[1:], append=True)
    assert "differ in size" in problem(path)


@pytest.mark.parametrize(
    "options",
    [
        {"imagej": True, "truncate": True},
        {"truncate": True},
        {"description": "ImageJ=1.51\nimages=5\nframes=2\n", "metadata": None, "compression": "zlib"},
    ],
)
def test_a_stack_is_whole_whatever_its_tags_count(tmp_path, options):
    tifffile.imwrite(path := tmp_path / "a.tif", INDICES, **options)
    np.testing.assert_array_equal(decoded(path), np.dstack(INDICES))


@pytest.fixture
def ome_set(tmp_path):
    """Five files of one plane each, which all describe the whole set."""
    planes = "".join(
        f'<TiffData FirstC="{c}" IFD="0"><UUID FileName="{c}.ome.tif">urn:uuid:{c}</UUID></TiffData>'
        for c in range(5)
    )
    sizes = 'SizeX="10" SizeY="8" SizeZ="1" SizeC="5" SizeT="1"'
    image = f'<Image><Pixels DimensionOrder="XYCZT" Type="uint8" {sizes}>{planes}</Pixels></Image>'
    for c, plane in enumerate(INDICES):
        xml = f'<?xml version="1.0"?><OME UUID="urn:uuid:{c}">{image}</OME>'
        tifffile.imwrite(tmp_path / f"{c}.ome.tif", plane, description=xml, metadata=None)
    return tmp_path


def test_an_ome_tiff_is_its_own_pages_whatever_lies_beside_it(ome_set):
    np.testing.assert_array_equal(as_samples(ome_set).decode()[0], INDICES[..., None])


def test_a_schema_of_0_2_0_reads_tiffs_as_it_did(ome_set):
    [whole], _ = as_samples(ome_set / "3.ome.tif", like=Schema("image", 5, whole_tiffs=False)).decode()
    np.testing.assert_array_equal(whole, np.dstack(INDICES))
    tifffile.imwrite(path := ome_set / "a.tif", INDICES, photometric="palette", colormap=np.array([RAMP] * 3))
    [first], _ = as_samples(path, like=Schema("image", whole_tiffs=False)).decode()
    np.testing.assert_array_equal(first, np.dstack([INDICES[0]] * 3))


@pytest.mark.parametrize("ending", ["png", "tif"])
def test_a_files_content_reads_as_the_file_does(tmp_path, ending):
    imagecodecs.imwrite(path := tmp_path / f"a.{ending}", DEEP)
    np.testing.assert_array_equal(
        decoded(Samples(Schema("image"), Held([path.read_bytes()]), range(1))), DEEP
    )
