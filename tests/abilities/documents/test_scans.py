"""Scans and photos, drawn here and read by the real OCR."""

import json
import os
import random
import sys
import tomllib
from io import BytesIO
from pathlib import Path

import pypdfium2 as pdfium
import pytest
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from tests.abilities.documents.papers import pdf, refresh, write
from tests.support.talk import voiceagent
from voiceagent.abilities.documents import locations
from voiceagent.abilities.documents.library import Library
from voiceagent.abilities.documents.reading.blocks import Unreadable
from voiceagent.abilities.documents.reading.formats import read
from voiceagent.abilities.documents.reading.ocr import scans
from voiceagent.abilities.documents.reading.ocr.scans import Scans
from voiceagent.core.config import load_config
from voiceagent.store.store import open_store

FAULTS = [
    ("Code", "Meaning", "Remedy"),
    ("F12", "Low pressure", "Top up to 1.5 bar"),
    ("F28", "No gas", "Open the valve"),
]
NOTE = "The boiler was serviced on 14 March 2031."
TYPED = [(50, 780 - 14 * at, 11, "Keep the flue clear of leaves, and the vents open.") for at in range(3)]
STEPS = ("Turn the heating off.", "Open the valve by half a turn.", "Close it when water comes out.")


def sheet(*lines, height=200):
    """Each line is (x, y, size, text)."""
    picture = Image.new("L", (1000, height), 245)
    for x, y, size, text in lines:
        ImageDraw.Draw(picture).text((x, y), text, fill=20, font=ImageFont.load_default(size))
    return picture


def note():
    return sheet((60, 80, 28, NOTE))


def leaflet():
    steps = [(60, 110 + 40 * at, 26, f"{at + 1}. {step}") for at, step in enumerate(STEPS)]
    cells = [(75 + 290 * x, 352 + 55 * y, 26, cell) for y, row in enumerate(FAULTS) for x, cell in enumerate(row)]
    picture = sheet((60, 40, 40, "Bleeding a radiator"), *steps, (60, 270, 40, "Fault codes"), *cells, height=560)
    for at in range(4):
        ImageDraw.Draw(picture).line([60, 340 + 55 * at, 930, 340 + 55 * at], fill=20, width=2)
        ImageDraw.Draw(picture).line([60 + 290 * at, 340, 60 + 290 * at, 505], fill=20, width=2)
    return picture


def landscape():
    return Image.merge("RGB", [Image.effect_mandelbrot((800, 600), (-2, -1, 1, 1), depth) for depth in (20, 50, 90)])


def saved(picture, kind="PNG", **options):
    picture.save(file := BytesIO(), kind, **options)
    return file.getvalue()


def scanned_pdf(*pages):
    """Each page is its typed text, a picture or None, and the height of that in points."""
    document = pdfium.PdfDocument(pdf(*(text for text, _, _ in pages)))
    for page, (_, picture, height) in zip(document, pages, strict=True):
        if picture:
            image = pdfium.PdfImage.new(document)
            image.set_bitmap(pdfium.PdfBitmap.from_pil(picture))
            image.set_matrix(pdfium.PdfMatrix().scale(595, height).translate(0, (842 - height) / 2))
            page.insert_obj(image)
            page.gen_content()
    document.save(file := BytesIO())
    return file.getvalue()


@pytest.fixture
def no_ocr(monkeypatch):
    monkeypatch.setitem(sys.modules, "rapidocr", None)


def on_its_side(picture):
    (exif := Image.Exif())[0x0112] = 6
    return saved(picture.rotate(93, Image.Resampling.BICUBIC, expand=True, fillcolor=200), "JPEG", exif=exif)


def from_an_angle(picture):
    quad = (-130, -40, -30, 600, 1030, 590, 1130, -30)
    slanted = picture.transform((1200, 660), Image.Transform.QUAD, quad, Image.Resampling.BICUBIC, fillcolor=70)
    return saved(slanted, "WEBP")


@pytest.mark.parametrize(
    ("made", "kind"),
    [
        (lambda picture: scanned_pdf(([], picture, 333)), "PDF"),
        (on_its_side, "picture"),
        (from_an_angle, "picture"),
        (lambda picture: saved(picture.rotate(180)), "picture"),
    ],
)
def test_steps_and_a_table_are_read_as_they_are_laid_out(made, kind):
    steps, *rows = read(made(leaflet()), kind, told := Scans())
    assert (steps.headings, steps.steps, told.problem) == (("Bleeding a radiator",), STEPS, "")
    assert [row.cells for row in rows] == [tuple(zip(FAULTS[0], row, strict=True)) for row in FAULTS[1:]]


def test_ink_on_a_clear_ground_and_sixteen_bits_are_read():
    clear = Image.merge("LA", [Image.new("L", note().size), note().point(lambda value: 245 - value)])
    deep = note().convert("I").point(lambda value: value * 256).convert("I;16")
    assert [read(saved(one), "picture")[0].text for one in (clear, deep)] == [NOTE, NOTE]


def test_pages_past_the_limit_are_reported(monkeypatch):
    monkeypatch.setattr(scans, "MAX_SCANS", 1)
    found = read(saved(note(), "TIFF", save_all=True, append_images=[note(), note()]), "picture", told := Scans())
    assert [(one.page, one.text) for one in found] == [(1, NOTE)]
    assert told.problem.startswith("pages 2 and 3 were not read, as the limit")


def test_a_smudged_number_is_left_out():
    picture = note()
    picture.paste(picture.crop((530, 70, 620, 120)).filter(ImageFilter.GaussianBlur(5)), (530, 70))
    text = read(saved(picture), "picture")[0].text
    assert text.startswith("The boiler was serviced on 14") and not any(map(str.isdigit, text.replace("14", "")))


def test_no_doubtful_digit_is_ever_kept():
    from voiceagent.abilities.documents.reading.ocr.engine import GAP, without_doubts

    chance = random.Random(3)
    for _ in range(200):
        words = [chance.choice(["bake", "180°C", "1.5", "E24", "for"]) for _ in range(5)]
        text = " ".join(words)
        at = chance.choice([at for at, letter in enumerate(text) if letter.isdigit()] or [None])
        if at is not None:
            words[text.count(" ", 0, at)] = GAP
        assert without_doubts(text, [0.5 if one == at else 1 for one in range(len(text))]) == " ".join(words)


@pytest.mark.parametrize(
    ("made", "said"),
    [
        (lambda: b"\0\0\0\x18ftypheic" + bytes(50), "Save it as JPEG"),
        (lambda: saved(Image.new("1", (9000, 9000))), "over 64 megapixels"),
        (lambda: saved(Image.new("1", (15000, 15000))), "over 64 megapixels"),
        (lambda: saved(note(), "GIF"), "not a picture"),
        (lambda: saved(note())[:500], "damaged"),
        (lambda: saved(landscape()), "no text"),
        (lambda: saved(Image.new("L", (2000, 1))), "no text"),
    ],
)
def test_a_picture_that_cannot_be_read_says_why(made, said):
    with pytest.raises(Unreadable, match=said):
        read(made(), "picture")


def test_without_ocr_only_scans_are_reported(no_ocr):
    whole = sheet((60, 80, 28, NOTE), height=1400)
    pages = [
        ([(50, 500, 30, "Your new boiler")], landscape(), 842),
        ([], whole, 842),
        ([(280, 30, 9, "Page 3 of 9")], note(), 120),
        ([(300, 500, 14, "RECEIVED 2 MAY"), (50, 20, 8, "Scanned at the library")], whole, 842),
        ([], None, 0),
        ([], sheet(height=1400), 842),
        (TYPED, leaflet(), 333),
        ([], whole, 842),
    ]
    assert read(scanned_pdf(*pages), "PDF", told := Scans())
    assert told.problem.startswith("pages 2 to 4 and 8 are scans, and were not read. Install voiceagent[ocr]")
    with pytest.raises(Unreadable, match="page 1 is a scan"):
        read(scanned_pdf(pages[1]), "PDF")


def test_the_advice_installs_what_the_extra_holds():
    project = tomllib.loads((Path(__file__).parents[3] / "pyproject.toml").read_text())["project"]
    assert project["optional-dependencies"]["ocr"] == [scans.REQUIREMENT]


def test_scans_are_reported_and_then_read_once_ocr_is_installed(tmp_path):
    files = {"boiler.pdf": scanned_pdf((TYPED, None, 0), ([], note(), 120)), "bins.txt": "Bins go out on Monday."}
    folder = write(tmp_path / "papers", files | {"view.png": saved(landscape()), "phone.heic": "x"})
    hiding = write(tmp_path / "hiding", {"sitecustomize.py": "import sys; sys.modules['rapidocr'] = None"})
    without = os.environ | {"PYTHONPATH": os.pathsep.join([str(hiding), *sys.path])}
    added = voiceagent("docs", "add", "--json", folder, env=without)
    bins, boiler = map(json.loads, added.stdout.splitlines())
    assert bins["problem"] is None and boiler["passages"] and boiler["problem"].startswith("page 2 is a scan")
    assert added.returncode == 1 and "Leaving out 1 picture. Install" in added.stderr and "page 2" in added.stderr
    listed = [json.loads(line) for line in voiceagent("docs", "list", "--json").stdout.splitlines()]
    assert listed == [bins, boiler | {"passages": boiler["passages"] + 1, "problem": None}]


async def test_a_snapshot_is_looked_at_once_and_quietly_unless_it_is_named(tmp_path):
    folder = write(tmp_path / "papers", {"sign.png": saved(sheet((60, 80, 60, "Beach"))), "bins.txt": "On Monday."})
    config = load_config(None, {"data_dir": tmp_path / "data"})
    async with open_store(config.data_dir) as store:
        await (library := Library(config, store)).add([str(folder)])
        assert [one.is_passed_over for one in await refresh(library)] == [False, True]
        assert not await library.changes()
        await library.add([str(folder / "sign.png")])
        assert [one.passages for one in await refresh(library)] == [1]


def test_a_large_album_is_left_out():
    album = [f"/home/trip/{at}.jpg" for at in range(locations.MAX_PICTURES)]
    assert locations.documents_among([*album, "/home/bill.jpg", "/home/z.md"]) == ["/home/z.md", "/home/bill.jpg"]
