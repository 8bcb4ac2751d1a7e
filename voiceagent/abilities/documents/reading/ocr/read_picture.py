"""Reads a photo, or the pages of a TIFF file."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from io import BytesIO

from PIL import Image, ImageOps

from voiceagent.abilities.documents.reading.blocks import Block, Unreadable
from voiceagent.abilities.documents.reading.ocr.scans import LONGEST_SIDE, MAX_PIXELS, Scans, advice, has_ocr
from voiceagent.abilities.documents.reading.pdf.page import Page

FORMATS = ("JPEG", "PNG", "WEBP", "TIFF")  # whatever its name: Pillow would hand some others to other programs
MAX_FRAMES = 5000
_TOO_LARGE = f"it has over {MAX_PIXELS // 10**6} megapixels. Save a smaller copy."


def read_picture(raw: bytes, scans: Scans) -> Iterator[Block]:
    if raw[4:8] == b"ftyp":
        raise Unreadable("it is in HEIC or a like format. Save it as JPEG.")
    if not has_ocr():
        raise Unreadable(f"it is a picture. {advice('it')}")
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            picture = Image.open(BytesIO(raw), formats=FORMATS)
    except Image.DecompressionBombError:
        raise Unreadable(_TOO_LARGE) from None
    count = getattr(picture, "n_frames", 1) if picture.format == "TIFF" else 1
    if count > MAX_FRAMES:
        raise Unreadable(f"it has over {MAX_FRAMES:,} pages. Split it into smaller files.")
    if not (pages := list(_pages(picture, count, scans))):
        raise Unreadable(scans.problem or "no text can be made out in it. Try a sharper, closer picture.")
    from voiceagent.abilities.documents.reading.pdf.read import laid_out

    yield from (block if count > 1 else replace(block, page=None) for block in laid_out(pages))


def _pages(picture: Image.Image, count: int, scans: Scans) -> Iterator[Page]:
    for at in range(count):
        picture.seek(at)
        picture.draft("L", (LONGEST_SIDE * 3 // 4,) * 2)  # a JPEG is then unpacked at a fraction of its size
        if picture.width * picture.height > MAX_PIXELS:
            raise Unreadable(_TOO_LARGE)
        if page := scans.read(lambda: _grey(picture), at + 1):
            yield page


def _grey(picture: Image.Image) -> Image.Image:
    ImageOps.exif_transpose(picture, in_place=True)
    if picture.mode.startswith("I"):  # 16 bits, which converting would clip
        picture = picture.convert("I").point(lambda value: value / 256)
    if picture.has_transparency_data:
        ink, grey = picture.convert("LA"), Image.new("L", picture.size, 255)
        grey.paste(ink, mask=ink)
    else:
        grey = picture.convert("L")
    grey.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    return grey
