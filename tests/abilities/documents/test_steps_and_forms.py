import io
import zipfile

import docx
import pytest
from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from voiceagent.abilities.documents.reading.blocks import Unreadable
from voiceagent.abilities.documents.reading.formats import read

NAMES = nsdecls("w", "w14")
STEPS = ("Unplug it. Wait a while.", "Take out: the tray. the rack", "Dry it.")


def lines(raw, kind):
    return "\n".join(one.text for one in read(raw.encode() if isinstance(raw, str) else raw, kind)).splitlines()


@pytest.mark.parametrize(
    ("kind", "written"),
    [
        ("HTML", "<ol><li><p>Unplug it<p>Wait a while.<li>Take out:<ol><li>the tray<li>the rack</ol><li>Dry it.</ol>"),
        (
            "HTML",
            "<ol><li>Unplug it.<br>Wait a while.<li>Take out:</li><ul><li>the tray<li>the rack</ul></ol>"
            "<ol start=3><li>Dry it.</ol>",
        ),
        ("Markdown", "1. Unplug it.\n\n   Wait a while.\n1. Take out:\n   - the tray\n   - the rack\n1. Dry it."),
        (
            "Markdown",
            "## Step 1: Unplug it\nWait a while.\n## Step 2\nTake out:\n- the tray\n- the rack\n## Step 3\nDry it.",
        ),
        ("Markdown", "Step 1: Unplug it. Wait a while.\nStep 2: Take out: the tray. the rack\nStep 3: Dry it."),
        ("text", "1) Unplug it. Wait a\n   while.\n2) Take out:\n\n   the tray\n   1. the rack\n3) Dry it."),
        ("text", "Step 1: Unplug it.\nWait a while.\nSTEP 2 - Take out:\n  - the tray\n  - the rack\nStep 3\nDry it."),
    ],
)
def test_steps_are_whole(kind, written):
    assert [one.steps for one in read(written.encode(), kind)] == [STEPS]


@pytest.mark.parametrize("kind", ["text", "Markdown"])
@pytest.mark.parametrize("written", ["第一步：断电。\n第二步：擦干。", "1、断电。\n2、擦干。", "1.断电。\n2.擦干。"])
def test_steps_in_chinese(kind, written):
    assert [one.steps for one in read(written.encode(), kind)] == [("断电。", "擦干。")]


@pytest.mark.parametrize(
    ("kind", "written"),
    [
        ("Markdown", "- [X] Tent\n- [ ] Stove"),
        ("Markdown", "[x] Tent\n[ ] Stove"),
        ("text", "[x] Tent\n[] Stove"),
        ("text", "✓ Tent\n- ☐ Stove"),
        ("text", "☒ Tent ☐ Stove"),
        ("text", "Tent ☑\nStove ☐"),
        ("CSV", "[x],Tent\n[ ],Stove"),
        ("HTML", "<ul><li><input type=checkbox checked> Tent<li><input type=checkbox> Stove</ul>"),
        (
            "HTML",
            "<label>Tent<input type=checkbox checked></label><input type=checkbox id=s><label for=s>Stove</label>",
        ),
        ("HTML", "<table><tr><td>Tent<td><input type=checkbox checked><tr><td>Stove<td><input type=checkbox>"),
    ],
)
def test_ticks(kind, written):
    assert lines(written, kind) == ["☑ Tent", "☐ Stove"]


def test_a_sentence_about_a_box_is_no_item():
    assert lines("Press ☑ to confirm.", "text") == ["Press ☑ to confirm."]


def test_a_filled_form_in_html():
    page = """<label for=a>Pupil</label><input id=a value=Ada><label>Nickname <input placeholder=Bo></label>
    <label>Year: <select><option>3<option selected>4</select></label><label>House<select><option>Red</select></label>
    <textarea aria-label=Allergies>Nuts</textarea><input type=password value=hush><input type=submit value=Send>
    <fieldset><legend>Lunch</legend><label><input type=radio checked>Hot</label><label><input type=radio>Cold</label>
    </fieldset><p>Bus: <input value=12> Stop: <input value=Mill></p>
    <table><tr><td><label for=b>Coat</label><td><input id=b value=Blue></table>"""
    assert lines(page, "HTML") == [
        *("Pupil: Ada", "Year: 4", "Allergies: Nuts", "Lunch", "☑ Lunch: Hot", "☐ Lunch: Cold"),
        *("Bus: 12; Stop: Mill", "Coat: Blue"),
    ]


def saved(document):
    document.save(file := io.BytesIO())
    return file.getvalue()


def run(text):
    return f'<w:r><w:t xml:space="preserve">{text}</w:t></w:r>'


def control(properties, content):
    return f"<w:sdt><w:sdtPr>{properties}</w:sdtPr><w:sdtContent>{content}</w:sdtContent></w:sdt>"


def field(code, data="", result=""):
    return (
        f'<w:r><w:fldChar w:fldCharType="begin"><w:ffData>{data}</w:ffData></w:fldChar></w:r>'
        f'<w:r><w:instrText>{code}</w:instrText></w:r><w:r><w:fldChar w:fldCharType="separate"/></w:r>'
        f'{run(result)}<w:r><w:fldChar w:fldCharType="end"/></w:r>'
    )


def add(container, *contents):
    for content in contents:
        container.add_paragraph()._p.extend(parse_xml(f"<w:p {NAMES}>{content}</w:p>"))


def test_words_lists_nest_and_restart():
    document = docx.Document()
    texts = ["Unplug it", "Wait a while.", "Take out:", "the tray", "the rack", "Dry it."]
    for text, style in zip(texts, ["Number", "Continue", "Number", "Bullet 2", "Number 2", "Number"], strict=True):
        document.add_paragraph(text, f"List {style}")
    numbering = document.part.numbering_part.element
    first = numbering.num_having_numId(document.styles["List Number"].element.pPr.numPr.numId.val)
    again = numbering.add_num(first.abstractNumId.val)
    again.add_lvlOverride(0).add_startOverride(1)
    listed = f'<w:pPr><w:numPr><w:ilvl w:val="0"/><w:numId w:val="{again.numId}"/></w:numPr></w:pPr>'
    add(document, listed + run("Plug it in."), listed + run("Start it."), run("That is all."))
    assert [one.steps for one in read(saved(document), "Word")] == [STEPS, ("Plug it in.", "Start it."), ()]


def test_a_filled_form_in_word():
    add(
        document := docx.Document(),
        run("Pupil: ") + control("", run("Ada")),
        run("Nickname: ") + control("<w:showingPlcHdr/>", run("Click here")),
        control('<w:alias w:val="Year"/>', run("4")),
        control('<w14:checkbox><w14:checked w14:val="1"/></w14:checkbox>', run("☒")) + run("Tent"),
        '<w:r><w:sym w:font="Wingdings" w:char="F0A8"/></w:r>' + run("Stove"),
        run("Lunch? ")
        + field("FORMCHECKBOX", '<w:checkBox><w:default w:val="1"/><w:checked w:val="0"/></w:checkBox>')
        + run("Hot")
        + field("FORMCHECKBOX", "<w:checkBox><w:checked/></w:checkBox>")
        + run("Cold"),
        run("Bus: ") + field("FORMTEXT", result="12"),
        run("House: ")
        + field("", '<w:ddList><w:result w:val="1"/><w:listEntry w:val="Red"/><w:listEntry w:val="Blue"/></w:ddList>'),
    )
    expected = ["Pupil: Ada", "Year: 4", "☑ Tent", "☐ Stove", "☐ Lunch? Hot", "☑ Lunch? Cold", "Bus: 12", "House: Blue"]
    assert lines(saved(document), "Word") == expected


def test_words_margins_notes_and_text_boxes():
    document = docx.Document()
    for section in (document.sections[0], document.add_section()):
        section.header.is_linked_to_previous = section.footer.is_linked_to_previous = False
        add(section.header, run("Office: 0161 496 0000"))
        add(section.footer, run("Page ") + field("PAGE", result="1") + run(" of ") + field("NUMPAGES", result="2"))
    add(document.sections[0].first_page_header, run("Not shown"))
    notes = f'<w:footnotes {NAMES}><w:footnote w:id="2"><w:p>{run("Not the battery.")}</w:p></w:footnote></w:footnotes>'
    part = Part(PackURI("/word/footnotes.xml"), CONTENT_TYPE.WML_FOOTNOTES, notes.encode(), document.part.package)
    document.part.relate_to(part, RELATIONSHIP_TYPE.FOOTNOTES)
    box = f"<w:r><w:pict><w:txbxContent><w:p>{run('Keep the receipt.')}</w:p></w:txbxContent></w:pict></w:r>"
    add(document, run("All is covered") + '<w:r><w:footnoteReference w:id="2"/></w:r>' + box + run(" for a year."))
    expected = ["Office: 0161 496 0000", "All is covered for a year.", "Not the battery.", "Keep the receipt."]
    assert lines(saved(document), "Word") == expected


def epub(encrypted):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as book:
        book.writestr("META-INF/container.xml", '<container><rootfile full-path="in/book.opf"/></container>')
        book.writestr("META-INF/encryption.xml", f'<encryption><CipherReference URI="{encrypted}"/></encryption>')
        items = "".join(f'<item id="{n}" href="part%20{n}.xhtml" media-type="application/xhtml+xml"/>' for n in "ab")
        book.writestr("in/book.opf", f'<package xmlns="opf">{items}<itemref idref="b"/><itemref idref="a"/></package>')
        for name, text in (("a", "Then bake."), ("b", "First knead.")):
            page = f'<?xml version="1.0"?><html><head><title/><script/></head><body><p>{text}</p></body></html>'
            book.writestr(f"in/part {name}.xhtml", page)
    return file.getvalue()


def test_epub_is_read_in_order_unless_it_is_locked():
    assert lines(epub("in/font.otf"), "EPUB") == ["First knead.", "Then bake."]
    with pytest.raises(Unreadable, match="DRM"):
        read(epub("in/part%20a.xhtml"), "EPUB")
