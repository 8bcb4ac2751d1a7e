import io
import random
from contextlib import suppress

import docx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.abilities.documents.papers import KETTLE, LOCKED_PDF, MOWER, pdf
from voiceagent.abilities.documents.reading.blocks import Unreadable
from voiceagent.abilities.documents.reading.formats import check_size, read
from voiceagent.abilities.documents.reading.passages import LONGEST, Passage
from voiceagent.abilities.documents.sentences import length, sentences, stretches


def texts(raw, kind):
    return [passage.text for passage in read(raw.encode() if isinstance(raw, str) else raw, kind)]


def test_markdown_follows_headings_and_keeps_rows_and_steps_whole():
    assert [(passage.text, passage.headings) for passage in read(MOWER.encode(), "Markdown")] == [
        ("The mower takes 0.6 litres of SAE 30 oil.", ("Lawn mower", "Oil")),
        ("The mower's guarantee ends in 2033.", ("Lawn mower", "Guarantee")),
        ("Code: B7; Meaning: The blade is jammed", ("Lawn mower", "Faults")),
        ("Code: B9; Meaning: The battery is too hot", ("Lawn mower", "Faults")),
    ]
    assert texts(KETTLE, "Markdown")[0] == "To descale the kettle:\nFill it with vinegar.\nLeave it for an hour."


def test_html_leaves_out_what_a_reader_does_not_see():
    page = """<title>Pool</title><nav>Home</nav><script>x = 1</script><p hidden>No</p><p>Open <b>daily</b> &amp; free.
    <table><tr><th>Day<th>Class<tr><td rowspan=2>Monday<td>Diving<tr><td>Polo</table>"""
    assert texts(page, "HTML") == ["Open daily & free.", "Day: Monday; Class: Diving", "Day: Monday; Class: Polo"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32", "gbk", "gb18030"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_chinese_in_any_encoding(encoding, ending):
    raw = f"备用钥匙在王堃家。{ending}{ending}门牌是 302 号。{ending}".encode(encoding)
    assert texts(raw, "text") == ["备用钥匙在王堃家。\n门牌是 302 号。"]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("The café charges £4 – that’s all.", "cp1252"),
        ("Keep it at 4°C.", "cp1252"),
        ("Müller zahlt 30 € für Größe 5.", "cp1252"),
        ("冰箱保修三年。", "gbk"),
        ("洗衣機的保固期是三年，濾網每個月要清洗一次。", "big5"),
        ("It costs £40.", "cp1252"),
        ("Klíč od kůlny visí v předsíni, hned vedle dveří.", "cp1250"),
        ("Żarówki są w szafce pod schodami, obok pudełka z narzędziami.", "cp1250"),
        ("Yedek anahtar girişteki çekmecede, ışığın altında.", "cp1254"),
        ("Ключ лежит под ковриком.", "cp1251"),
        ("鍵は玄関にあります。", "cp932"),
    ],
)
def test_short_notes_in_old_encodings(text, encoding):
    assert texts(text.encode(encoding), "text") == [text]


def test_text_is_unwrapped_but_lines_of_facts_stay_apart():
    note = "Shed\nThe key of the shed hangs on the second hook from the left in the\nPantry.\nCode: 12\nAlarm: 34"
    lines = "The key of the shed hangs on the second hook from the left in the Pantry.\nCode: 12\nAlarm: 34"
    assert read(note.encode(), "text") == [Passage(lines, ("Shed",))]


@pytest.mark.parametrize(
    "sheet",
    [
        'Name,Job\nAda,"Roofer, tiler"\n',
        "Name;Job\r\nAda;Roofer, tiler\r\n",
        "sep=;\nName;Job\nAda;Roofer, tiler",
        "Trades\t\n\nName\tJob\n\t\nAda\tRoofer, tiler\n",
    ],
)
def test_csv_as_spreadsheets_save_it(sheet):
    assert texts(sheet, "CSV") == ["Name: Ada; Job: Roofer, tiler"]


def test_a_table_with_no_header_keeps_its_first_row():
    assert texts("Ada,0161 4960\nBo,0161 4961", "CSV") == ["Ada: 0161 4960", "Bo: 0161 4961"]


@pytest.mark.parametrize(
    ("kind", "saved", "expected"),
    [
        ("CSV", ",Mon,Tue\nAda,gym,swim", "Ada; Mon: gym; Tue: swim"),
        ("CSV", "Name,,Job\nAda,7,Vet", "Name: Ada; 7; Job: Vet"),
        ("CSV", "| Part | Size |\n|---|---|\n| Bulb | E27 |", "Part: Bulb; Size: E27"),
        ("Markdown", "Hold <Select>, then <b>press</b> <Enter>.", "Hold <Select>, then press <Enter>."),
        ("Markdown", "The box is 5*3*2, *roughly*.", "The box is 5*3*2, roughly."),
        ("Markdown", "1984. The roof was laid.", "1984. The roof was laid."),
        ("HTML", "<p>Under 10<sup>3</sup> <strike>ppb</strike> ppm", "Under 10³ ppm"),
        ("HTML", "<p>- 18 °C is best.", "- 18 °C is best."),
        ("HTML", "<p>One<s>two</s>\x0cthree.", "One three."),
        ("HTML", "<div>" * 300 + "Far down.", "Far down."),
        ("HTML", "<main></main></body></html><p>Added later.", "Added later."),
        ("HTML", b"<meta charset=iso-8859-1><p>It\x92s \x805.", "It’s €5."),
        ("text", "备用钥匙在门口的垫子下面。".encode()[:-1], "备用钥匙在门口的垫子下面"),
        ("text", "备用钥匙在门口的垫子下面。".encode() + b"\xff", "备用钥匙在门口的垫子下面。"),
        ("HTML", "<meta charset=iso-8859-1><p>It’s €5.", "It’s €5."),
    ],
    ids=lambda value: str(value)[:20],
)
def test_nothing_is_misread_without_a_word(kind, saved, expected):
    assert texts(saved, kind) == [expected]


def test_word_leaves_out_what_is_struck_or_hidden_and_keeps_powers():
    document = docx.Document()
    line = document.add_paragraph("It holds ")
    line.add_run("20").font.strike = True
    line.add_run("10")
    line.add_run("3").font.superscript = True
    line.add_run(" or so").font.hidden = True
    document.save(file := io.BytesIO())
    assert texts(file.getvalue(), "Word") == ["It holds 10³"]


def word_file():
    document = docx.Document()
    document.add_heading("Flat", 1)
    document.add_paragraph("Rent is due monthly.")
    table = document.add_table(2, 3)
    cells = [cell for row in table.rows for cell in row.cells]
    for cell, text in zip(cells, ["Room", "Size", "Floor", "Hall", "4 m", "Oak"], strict=True):
        cell.text = text
    document.save(file := io.BytesIO())
    return file.getvalue()


def test_word():
    rows = ["Rent is due monthly.", "Room: Hall; Size: 4 m; Floor: Oak"]
    assert [(one.text, one.headings) for one in read(word_file(), "Word")] == [(text, ("Flat",)) for text in rows]


def test_word_cells_that_span_rows_or_columns():
    document = docx.Document()
    table = document.add_table(3, 3)
    for at, text in enumerate(["Day", "Class", "Pool", "Monday", "Diving", "Deep", "", "Polo", ""]):
        table.cell(*divmod(at, 3)).text = text
    table.cell(1, 0).merge(table.cell(2, 0))
    table.cell(2, 1).merge(table.cell(2, 2))
    document.save(file := io.BytesIO())
    assert texts(file.getvalue(), "Word") == ["Day: Monday; Class: Diving; Pool: Deep", "Day: Monday; Class: Polo"]


@pytest.mark.parametrize(
    ("raw", "kind", "cause"),
    [
        (pdf([]), "PDF", "no text"),
        (LOCKED_PDF, "PDF", "password"),
        (b"%PDF-1.4 torn", "PDF", "damaged"),
        (b"PK\x03\x04 torn", "Word", "damaged"),
        (b"\xd0\xcf\x11\xe0", "Word", "password"),
        (random.Random(1).randbytes(3000), "text", "not text"),
        (b"", "text", "no text"),
        (b"{\\rtf1 Hello}", "text", "Rich Text"),
        (b'a,b\n"x,y\nq,r\n', "CSV", "line 2 has a quote"),
        (b"a,b\n1," + b"x" * 200_000, "CSV", "line 2 has a cell of over"),
        (b"<div>" * 3000 + b"Lost.", "HTML", "nested too deeply"),
        (b" \n", "HTML", "no text"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_gives_its_cause(raw, kind, cause):
    with pytest.raises(Unreadable, match=cause):
        read(raw, kind)


def test_a_file_over_the_limit_is_refused():
    with pytest.raises(Unreadable, match="over 20 MB"):
        check_size("text", 20_000_001)


def test_sentences_keep_titles_initials_and_decimals():
    text = "Ask Dr. Wu or J. Smith. It holds 1.5 l. Really? 好的。再见"
    assert list(sentences(text))[0] == "Ask Dr. Wu or J. Smith."  # noqa: RUF015
    assert list(sentences(text))[-2:] == ["好的。", "再见"]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(["word ", "Long" * 60, ", ", ". ", "。", "汉字" * 40, "\n", "\n\n", "7"]), max_size=60))
def test_passages_and_stretches_are_bounded_and_lose_nothing(pieces):
    text = "Start here. " + "".join(pieces) + " end."
    found = read(text.encode(), "text")
    assert all(length(passage.text) <= LONGEST + 1 for passage in found)
    assert sum(passage.text.count("汉") for passage in found) == text.count("汉")
    cut = stretches(text)
    assert all(len(one) <= 295 for one in cut) and cut[0].startswith("Start") and cut[-1].endswith("end.")


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.binary(max_size=200), st.sampled_from(["text", "CSV", "HTML", "Markdown"]))
def test_any_bytes_give_storable_text_or_a_cause(raw, kind):
    with suppress(Unreadable):
        assert all(passage.text.encode() and "\0" not in passage.text for passage in read(raw, kind))


def test_a_code_fence_around_a_csv_is_no_row():
    assert texts("```csv\nPart,Size\nBulb,E27\n```\n", "CSV") == ["Part: Bulb; Size: E27"]
