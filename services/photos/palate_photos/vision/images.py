"""Decoding a photo as a person would see it, and encoding it for the web."""

import io
import re
import warnings
from contextlib import suppress

import numpy as np
from PIL import ExifTags, Image, ImageCms, UnidentifiedImageError

from palate import limits
from palate.errors import BadInput, TooLarge

WEB_SIDE = 1280
WIDTHS = (160, 320, 640, WEB_SIDE)

# A list, so that no file reaches a decoder that runs another program, as EPS does.
_FORMATS = ["JPEG", "PNG", "WEBP", "AVIF", "TIFF", "GIF", "BMP"]
with suppress(ImportError):
    import pillow_heif

    pillow_heif.register_heif_opener()
    _FORMATS.append("HEIF")

_JPEG_END, _JPEG_SCAN = b"\xff\xd9", b"\xff\xda"
_FIRST_SCANS, _READ_AHEAD_BYTES = 3, 8
# By EXIF orientation.
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
# PQ and HLG, as ITU-T H.273 numbers them. Pillow does not give an AVIF's.
_HDR_TRANSFERS = (16, 18)
_AVIF_COLOUR, _AVIF_HEAD_BYTES = re.compile(rb"colrnclx\0.\0(.)", re.DOTALL), 4_096

Image.MAX_IMAGE_PIXELS = limits.JPEG_PIXELS


def check_bytes(size: int) -> None:
    if size > limits.IMAGE_BYTES:
        raise TooLarge(f"the image has {size:,} bytes; the limit is {limits.IMAGE_BYTES:,}")


def decode(content: bytes, side: int = WEB_SIDE) -> Image.Image:
    """Decode an image as upright, opaque, 8-bit sRGB of at most `side` a side, with no metadata."""
    check_bytes(len(content))
    try:
        image = _opened(content)
        _check_shape(image)
        _check_range(image, content)
        fit = min(1.0, side / max(image.size))
        image.draft(None, (max(1, int(image.width * fit)), max(1, int(image.height * fit))))
        plain = _to_srgb(_upright(image), side)
    except UnidentifiedImageError as error:
        heic = "" if "HEIF" in _FORMATS else " (HEIC needs the `heic` extra)"
        raise BadInput(f"this is not an image in {', '.join(_FORMATS)}{heic}") from error
    except Image.DecompressionBombError as error:
        raise TooLarge(f"the image has over {limits.JPEG_PIXELS:,} pixels") from error
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError, TypeError) as error:
        raise BadInput(f"the image is damaged: {error}") from error
    plain.info = {}
    return plain


def encode(image: Image.Image) -> bytes:
    content = io.BytesIO()
    image.save(content, "JPEG", quality=85)
    return content.getvalue()


def narrowed(web_image: bytes, width: int) -> bytes:
    """The web image, scaled down if it is over `width` pixels wide."""
    image = Image.open(io.BytesIO(web_image), formats=["JPEG"])
    if image.width <= width:
        return web_image
    size = width, max(1, round(image.height * width / image.width))
    image.draft(None, size)
    return encode(image.resize(size, Image.Resampling.LANCZOS))


def _opened(content: bytes) -> Image.Image:
    """Open an image, accepting a JPEG that lacks only its end marker. One that lacks more fails."""
    image = Image.open(io.BytesIO(content), formats=_FORMATS)
    if image.format != "JPEG" or content.endswith(_JPEG_END):
        return image
    # The decoder reads a little ahead. A progressive one needs the marker, and its first scans
    # already cover the picture.
    has_scans = image.info.get("progressive") and content.count(_JPEG_SCAN) > _FIRST_SCANS
    ending = _JPEG_END if has_scans else bytes(_READ_AHEAD_BYTES)
    return Image.open(io.BytesIO(content + ending), formats=["JPEG"])


def _upright(image: Image.Image) -> Image.Image:
    """The image turned upright by its EXIF orientation.

    It avoids `exif_transpose`, which writes all the tags again, and fails on an odd one.
    """
    image.load()
    turn = None
    with suppress(Exception), warnings.catch_warnings(action="ignore"):  # EXIF breaks in many ways
        turn = _TURNS.get(image.getexif().get(ExifTags.Base.Orientation, 1))
    return image if turn is None else image.transpose(turn)


def _check_range(image: Image.Image, content: bytes) -> None:
    """Reject a PQ or HLG image. A phone's usual HDR, a standard picture with a gain map, passes."""
    transfer = image.info.get("nclx_profile", {}).get("transfer_characteristics")
    head = content[:_AVIF_HEAD_BYTES]
    if image.format == "AVIF" and b"tmap" not in head and (box := _AVIF_COLOUR.search(head)):
        transfer = box[1][0]
    if transfer in _HDR_TRANSFERS:
        raise BadInput("the image is HDR, and would look washed out; save it as a standard JPEG")


def _check_shape(image: Image.Image) -> None:
    # Only JPEG can be decoded at a reduced size.
    limit = limits.JPEG_PIXELS if image.format in ("JPEG", "MPO") else limits.IMAGE_PIXELS
    if image.info.get("progressive"):  # which keeps every coefficient even so
        limit = min(limit, limits.PROGRESSIVE_JPEG_PIXELS)
    size = f"{image.width:,}×{image.height:,}"
    if image.width * image.height > limit:
        raise TooLarge(f"the image is {size}; the limit is {limit:,} pixels")
    if max(image.size) > limits.IMAGE_ASPECT * min(image.size):
        raise BadInput(
            f"the image is {size}: one side is over {limits.IMAGE_ASPECT} times the other"
        )


def _to_srgb(image: Image.Image, side: int) -> Image.Image:
    profile = image.info.get("icc_profile")
    if image.mode.startswith("I"):  # a plain convert would clip 16-bit grey to white
        image = Image.fromarray((np.asarray(image).clip(0, 65535) >> 8).astype(np.uint8))
    mode = "RGBA" if image.has_transparency_data else "RGB"
    if image.mode not in (mode, "CMYK"):
        image = image.convert(mode)
    image.thumbnail((side, side), Image.Resampling.LANCZOS)
    if mode == "RGBA":
        image = Image.alpha_composite(Image.new(mode, image.size, "white"), image).convert("RGB")
    if profile:
        # A viewer ignores a profile that does not fit the pixels; so do we.
        with suppress(ImageCms.PyCMSError):
            srgb = ImageCms.createProfile("sRGB")
            image = (
                ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode="RGB")
                or image
            )
    return image.convert("RGB")
