"""Photos come out as a person sees them, with no metadata."""

import io
import re
import struct
import zlib

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageCms, ImageOps

from harness.data import drawing, encoded
from palate.errors import BadInput, TooLarge
from palate_photos.vision.images import WEB_SIDE, decode, encode
from palate_photos.vision.style import STYLE_SIZE, style_of

RED = Image.new("RGB", (40, 30), (200, 30, 30))


def colour(content):
    return np.asarray(decode(content)).mean((0, 1))


@pytest.mark.parametrize("form", ["JPEG", "PNG", "WEBP", "AVIF", "TIFF", "GIF", "BMP", "HEIF"])
def test_formats(form):
    if form == "HEIF":
        pytest.importorskip("pillow_heif")
    assert colour(encoded(RED, form)) == pytest.approx([200, 30, 30], abs=6)


@pytest.mark.parametrize(
    ("content", "seen"),
    [
        (encoded(RED.convert("CMYK")), [200, 30, 30]),
        (encoded(Image.new("L", (9, 9), 90)), [90] * 3),
        (encoded(Image.fromarray(np.full((9, 9), 90 << 8, np.uint16)), "PNG"), [90] * 3),
        (encoded(Image.new("RGBA", (9, 9), (0, 255, 0, 0)), "PNG"), [255] * 3),
        (encoded(Image.new("LA", (9, 9), (0, 128)), "PNG"), [127] * 3),
        (
            encoded(Image.new("P", (9, 9), 0), "PNG", transparency=0),
            [255] * 3,
        ),
        (
            encoded(RED, "MPO", save_all=True, append_images=[Image.new("RGB", (40, 30))]),
            [200, 30, 30],
        ),
        (encoded(RED, icc_profile=b"not a profile"), [200, 30, 30]),
    ],
    ids=[
        "cmyk",
        "grey",
        "16-bit",
        "clear",
        "half-clear",
        "palette",
        "multi-picture",
        "bad-profile",
    ],
)
def test_colour_modes(content, seen):
    assert colour(content) == pytest.approx(seen, abs=4)


def test_an_embedded_profile_is_applied():
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"____").replace(b"bXYZ", b"rXYZ").replace(b"____", b"bXYZ")
    assert colour(encoded(RED, "PNG", icc_profile=swapped)) == pytest.approx([30, 30, 200], abs=4)


def test_the_web_image_is_small_and_carries_no_location_or_comment():
    exif = Image.Exif()
    exif.get_ifd(0x8825).update({1: "N", 2: (43.0, 32.0, 0.0)})
    original = encoded(RED.resize((4000, 3000)), exif=exif, comment=b"at home", xmp=b"<gps/>")
    assert Image.open(io.BytesIO(original)).getexif().get_ifd(0x8825)
    web = encode(decode(original))
    assert Image.open(io.BytesIO(web)).size == (WEB_SIDE, 960)
    assert not any(mark in web for mark in (b"Exif", b"at home", b"<gps/>"))


@pytest.mark.parametrize("form", ["JPEG", "PNG", "WEBP", "AVIF", "TIFF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation(form, orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    content = encoded(Image.open(io.BytesIO(drawing(0))).reduce(8), form, exif=exif)
    upright = ImageOps.exif_transpose(Image.open(io.BytesIO(content)))
    assert np.array_equal(decode(content), upright)


def test_an_odd_tag_beside_the_orientation_does_no_harm():
    # Two entries: the orientation, and a resolution given as text.
    entries = struct.pack("<HHHIIHHI4sI", 2, 274, 3, 1, 6, 282, 2, 3, b"72", 0)
    assert decode(encoded(RED, exif=b"Exif\0\0II*\0\x08\0\0\0" + entries)).size == (30, 40)


@pytest.mark.parametrize("progressive", [False, True])
def test_a_jpeg_may_lack_its_end_marker(progressive):
    for seed in range(8):
        whole = encoded(Image.open(io.BytesIO(drawing(seed))), progressive=progressive)
        assert np.array_equal(decode(whole[:-2]), decode(whole))


def test_hdr_is_refused_by_name():
    pytest.importorskip("pillow_heif")
    profile = {"color_primaries": 9, "transfer_characteristics": 16, "matrix_coefficients": 9}
    avif = re.sub(rb"(colrnclx\0.\0).", b"\\1\x12", encoded(RED, "AVIF"), flags=re.DOTALL)
    for content in (encoded(RED, "HEIF", **profile), avif):
        with pytest.raises(BadInput, match="HDR"):
            decode(content)


def test_a_200_megapixel_jpeg_is_read_at_a_reduced_size():
    assert decode(encoded(Image.new("L", (16_320, 12_240), 90))).size == (WEB_SIDE, 960)


def png_claiming(width, height):
    content = encoded(RED, "PNG")
    header = b"IHDR" + struct.pack(">II", width, height) + content[24:29]
    return content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:]


@pytest.mark.parametrize(
    ("content", "error", "message"),
    [
        (b"", BadInput, "not an image"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n", BadInput, "not an image"),
        (drawing(0)[:3000], BadInput, "damaged"),
        (png_claiming(9_000, 9_000), TooLarge, "9,000×9,000"),
        (png_claiming(90_000, 90_000), TooLarge, "pixels"),
    ],
    ids=["empty", "postscript", "truncated", "large", "huge"],
)
def test_refusals(content, error, message):
    with pytest.raises(error, match=message):
        decode(content)


def test_style_follows_the_light_and_not_the_resolution():
    bright, moody = (decode(drawing(1, light=light)) for light in (0, 1))
    style = style_of(bright)
    assert style.shape == (STYLE_SIZE,)
    resized = np.abs(style - style_of(bright.resize((1200, 900)))).mean()
    assert resized < np.abs(style - style_of(moody)).mean() / 5
