"""Tells which of a PDF's pages are scans."""

from collections.abc import Iterator
from typing import Any

from PIL import Image, ImageChops, ImageFilter
from pypdfium2 import raw

from voiceagent.abilities.documents.reading.ocr.scans import LONGEST_SIDE, MAX_PIXELS, Scans
from voiceagent.abilities.documents.reading.pdf.page import Page
from voiceagent.abilities.documents.sentences import length

# Shares of the page:
SMALLEST_SCAN, WHOLE_SCAN = 0.05, 0.6
MARGIN = 0.1
LEAST_INK, LEAST_PAPER = 0.0002, 0.6
# In letters:
LONGEST_FURNITURE = 200
LONGEST_STAMP, SHORTEST_CAPTION = 60, 12
FEWEST_OUTLINES = 300  # drawn shapes, on a page whose letters may have been made into them


def as_scanned(page: Any, number: int, typed: list[Page], scans: Scans, size: float) -> Page | None:
    """What OCR reads, if the page is a scan. `typed` is the text that it has."""
    if sum(length(word.text) for one in typed for word in one.words) > LONGEST_FURNITURE:
        return None
    pictures, letters = list(_pictures(page)), _letters_inside_the_margins(page)
    share = sum(area for area, _ in pictures) / max(1, page.get_width() * page.get_height())
    is_outlined = not typed and raw.FPDFPage_CountObjects(page) > FEWEST_OUTLINES
    if (share < SMALLEST_SCAN and not is_outlined) or letters > (
        LONGEST_STAMP if share > WHOLE_SCAN else SHORTEST_CAPTION
    ):
        return None
    if any(pixels > MAX_PIXELS for _, pixels in pictures):
        scans.too_large(number)
        return None
    ink, paper = _ink_and_paper(_drawn(page, 600))
    is_a_cover = letters and paper < LEAST_PAPER  # a photo under a title
    return None if ink < LEAST_INK or is_a_cover else scans.read(lambda: _drawn(page, LONGEST_SIDE), number, size)


def _pictures(page: Any) -> Iterator[tuple[float, int]]:
    """The area and the pixels of each."""
    for one in page.get_objects(filter=[raw.FPDF_PAGEOBJ_IMAGE]):
        matrix, outer = one.get_matrix(), one.container
        while outer:
            matrix, outer = matrix.multiply(outer.get_matrix()), outer.container
        width, height = one.get_px_size()
        yield abs(matrix.a * matrix.d - matrix.b * matrix.c), width * height


def _letters_inside_the_margins(page: Any) -> float:
    left, bottom, right, top = page.get_bbox()
    x, y = (MARGIN * (right - left), 0) if page.get_rotation() % 180 else (0, MARGIN * (top - bottom))
    text = page.get_textpage().get_text_bounded(left + x, bottom + y, right - x, top - y)
    return length("".join(filter(str.isalpha, text)))


def _drawn(page: Any, longest: int) -> Image.Image:
    picture: Image.Image = page.render(longest / max(page.get_size()), grayscale=True).to_pil()
    return picture.convert("L")


def _ink_and_paper(picture: Image.Image) -> tuple[float, float]:
    """The shares that are darker than what is round them, and that are light."""
    darker = ImageChops.subtract(picture.filter(ImageFilter.BoxBlur(4)), picture)
    pixels = picture.width * picture.height
    return sum(darker.histogram()[20:]) / pixels, sum(picture.histogram()[170:]) / pixels
