import random

import pytest

from voiceagent.abilities.documents.reading.blocks import Unreadable
from voiceagent.abilities.documents.reading.formats import read
from voiceagent.abilities.documents.reading.passages import Passage
from voiceagent.abilities.documents.reading.pdf.lines import unwrapped
from voiceagent.abilities.documents.reading.pdf.page import Box, Page, Text
from voiceagent.abilities.documents.reading.pdf.read import laid_out, read_pdf

FONTS = " ".join(
    f"/{name} << /Type /Font /Subtype /Type1 /BaseFont /{font} /Encoding /WinAnsiEncoding >>"
    for name, font in [("R", "Helvetica"), ("B", "Helvetica-Bold")]
)
LEFT = ["Empty the crumb tray once a week and", "wipe it with a cloth that is only damp."]
RIGHT = ["Wind the cord under the base when the", "toaster has had time to cool right down."]


def pdf(*pages, fields=(), trailer=""):
    """Each page is a list of what is drawn on it. The fields are on the first."""
    widgets = " ".join(f"{3 + 2 * len(pages) + n} 0 R" for n in range(len(fields)))
    kids = " ".join(f"{3 + 2 * n} 0 R" for n in range(len(pages)))
    form = f"/AcroForm << /Fields [{widgets}] >>" if fields else ""
    objects = [f"<< /Type /Catalog /Pages 2 0 R {form} >>", f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>"]
    for stream in map("\n".join, pages):
        objects += [
            f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 842 842] /Contents {len(objects) + 2} 0 R "
            f"/Annots [{widgets * (len(objects) == 2)}] /Resources << /Font << {FONTS} >> >> >>",
            f"<< /Length {len(stream)} >>\nstream\n{stream}\nendstream",
        ]
    body, table = "%PDF-1.4\n", f"xref\n0 {len(objects) + len(fields) + 1}\n0000000000 65535 f \n"
    for number, one in enumerate([*objects, *fields], 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{one}\nendobj\n"
    end = f"trailer\n<< /Size {number + 1} /Root 1 0 R {trailer} >>\nstartxref\n{len(body)}\n%%EOF"
    return (body + table + end).encode("latin-1")


def text(x, y, *lines, size=10, font="R"):
    """From the top of the page."""
    shown = (line.replace("(", r"\(").replace(")", r"\)") for line in lines)
    return "\n".join(f"BT /{font} {size} Tf {x} {842 - y - 13 * n} Td ({one}) Tj ET" for n, one in enumerate(shown))


def rule(left, top, right, bottom):
    return f"{left} {842 - top} m {right} {842 - bottom} l S"


def grid(xs, ys):
    return [rule(x, ys[0], x, ys[-1]) for x in xs] + [rule(xs[0], y, xs[-1], y) for y in ys]


def row(y, *cells, font="R"):
    return "\n".join(text(55 + 150 * n, y, *cell.splitlines(), font=font) for n, cell in enumerate(cells))


def field(x, y, entries):
    return f"<< /Type /Annot /Subtype /Widget /Rect [{x} {838 - y} {x + 12} {852 - y}] {entries} >>"


def said(*pages, **more):
    return [block.text for block in read_pdf(pdf(*pages, **more))]


def test_a_tall_row_gives_a_row_for_each_dish_and_the_header_holds_on_the_next_page():
    first = [*grid([50, 200, 350, 500], [50, 85, 130]), row(65, "Mode", "Dish", "Time\n(min)", font="B")]
    first.append(row(100, "Steam", "Leeks\nTrout", "8\n12"))
    second = [*grid([50, 200, 350, 500], [50, 70, 90]), row(65, "Fry", "Tofu", "6"), row(85, "Stew", "Beans", "90")]
    assert said(first, second) == [
        "Mode: Steam; Dish: Leeks; Time (min): 8",
        "Mode: Steam; Dish: Trout; Time (min): 12",
        "Mode: Fry; Dish: Tofu; Time (min): 6",
        "Mode: Stew; Dish: Beans; Time (min): 90",
    ]


def test_a_title_in_a_table_heads_its_rows_and_a_spanning_cell_is_in_each():
    page = [text(50, 30, "Faults", size=16), *grid([50, 400], [50, 70, 90, 150]), rule(200, 110, 400, 110)]
    page += [rule(200, 50, 200, 70), rule(200, 90, 200, 150), row(65, "Problem", "Remedy"), row(85, "Noises")]
    page += [row(105, "It hums", "Level the feet."), row(125, "", "\x95 Move it from the\nwall.")]
    page.append(text(50, 190, "Call us if nothing helps."))
    assert [(one.headings, one.text) for one in read(pdf(page), "PDF")] == [
        (("Faults", "Noises"), "Problem: It hums; Remedy: Level the feet."),
        (("Faults", "Noises"), "Problem: It hums; Remedy: Move it from the wall."),
        (("Faults",), "Call us if nothing helps."),
    ]


@pytest.mark.parametrize("rules", [[], [rule(50, y, 400, y) for y in (50, 70, 105, 140)]], ids=["bare", "ruled across"])
def test_a_table_needs_no_grid(rules):
    page = [row(65, "Problem", "Solution"), row(85, "The jug leaks when it is\nfull.", "Tighten the base of the\njug.")]
    page.append(row(120, "The motor does not start.", "Lock the lid."))
    assert said(page + rules) == [
        "Problem: The jug leaks when it is full; Solution: Tighten the base of the jug.",
        "Problem: The motor does not start; Solution: Lock the lid.",
    ]


def test_a_striped_table_has_columns_in_every_row_and_a_picture_is_not_repeated():
    page = [rule(50, y, 500, y) for y in (50, 70, 90, 110)] + [rule(x, 50, x, 110) for x in (50, 500)]
    page += [rule(x, y, x, y + 20) for x in (200, 350) for y in (50, 90)]
    page += [row(65, "Light", "Means", "Do"), row(85, "Red", "Empty", "Refill"), row(105, "", "Hot", "Wait")]
    assert said(page) == ["Light: Red; Means: Empty; Do: Refill", "Means: Hot; Do: Wait"]


def test_specifications_are_rows_but_the_gaps_of_icons_are_not():
    page = [row(50, "Weight", "4 kg"), row(63, "Cord length", "1.2 m")]
    assert said(page) == ["Weight: 4 kg", "Cord length: 1.2 m"]
    page = [text(50, 50, "Press", "Press"), text(100, 50, "to start.", "to stop.")]
    assert " ".join(said(page)) == "Press to start. Press to stop."


@pytest.mark.parametrize("turn", ["", "0 1 -1 0 842 0 cm", "-1 0 0 -1 842 842 cm", "0 -1 1 0 0 842 cm"])
def test_columns_stay_apart_however_they_are_drawn(turn):
    page = [text(x, 100 + 13 * n, lines[n]) for n in range(2) for x, lines in [(300, RIGHT), (50, LEFT)]]
    assert said([turn, *page]) == [" ".join(LEFT), " ".join(RIGHT)]


def test_a_paragraph_runs_on_past_a_running_foot_which_is_kept_once():
    pages = [[text(50, 100, line), text(50, 800, f"Helpline 0100 200 300, page {n}")] for n, line in enumerate(LEFT, 1)]
    assert said(*pages) == ["Helpline 0100 200 300", " ".join(LEFT)]


@pytest.mark.parametrize("marker", ["{}. ", "{}.", "{}) ", "({}) ", "{} ", "Step {}: ", None])
def test_steps_are_whole(marker):
    page = [text(50, 50, "Descaling", size=14, font="B")]
    for n, lines in enumerate([["Fill the tank up to the", "upper mark."], ["Press the lever."]], 1):
        if marker:
            page.append(text(50, 50 + 40 * n, marker.format(n) + lines[0], *lines[1:]))
        else:
            page += [text(50, 60 + 40 * n, str(n), size=24), text(75, 50 + 40 * n, *lines)]
    [passage] = read(pdf(page), "PDF")
    assert passage.steps == ("Fill the tank up to the upper mark.", "Press the lever.")
    assert passage.headings == ("Descaling",)


def test_warnings_and_figures_do_not_head_what_follows():
    page = [text(50, 50, "Looking after the", "toaster", size=13, font="B"), text(50, 90, "WARNING", size=16, font="B")]
    page += [text(50, 110, "Unplug it first."), text(50, 150, "Fig. 2", font="B"), text(90, 180, "450")]
    page += [text(50, 220, *LEFT), "50 584 3 3 re f", text(60, 259, "Dry it well.")]
    blocks = list(read_pdf(pdf(page)))
    assert [one.text for one in blocks if one.level] == ["Looking after the toaster"]
    assert [one.text for one in blocks[1:]] == ["WARNING: Unplug it first.", " ".join(LEFT), "Dry it well."]
    assert blocks[-1].is_bullet


def test_numbered_notes_are_not_steps():
    page = [text(50, 50, "Notes", font="B"), text(50, 65, "1. The fan may hum.", "2. The lid gets warm.")]
    assert [(one.number, one.is_bullet) for one in read_pdf(pdf(page))] == [(0, True), (0, True)]


def test_contents_are_left_out_and_prices_are_not():
    def dotted(numbers):
        return [text(50, 50, *(f"Tea {'.' * 20} {n}" for n in numbers)), text(50, 200, "Thank you.")]

    assert said(dotted([2, 3, 5, 8])) == ["Thank you."]
    assert "8" in " ".join(said(dotted([5, 3, 8, 2])))


def test_a_filled_form_is_read_with_its_labels():
    page = [text(50, 50, "Member number:"), text(50, 80, "Branch"), text(70, 140, "Towel hire", "", "Locker")]
    box = "/FT /Btn /T (box{0}) /V /{0} /AS /{0} /AP << /N << /Yes null /Off null >> >>"
    fields = [field(200, 50, "/FT /Tx /T (a) /V (QZ-71)"), field(50, 97, "/FT /Ch /Ff 131072 /T (b) /V (Harbour)")]
    fields += [field(50, 140, box.format("Yes")), field(50, 166, box.format("Off"))]
    assert said(page, fields=fields) == ["Member number: QZ-71", "Branch: Harbour", "☑ Towel hire", "☐ Locker"]


def test_fake_bold_and_raised_marks_do_not_change_words_or_numbers():
    assert said([text(50, 50, "Keep it dry."), text(50.3, 50, "Keep it dry.")]) == ["Keep it dry."]
    assert said(["BT /R 10 Tf 50 700 Td (It uses 0.9) Tj /R 7 Tf 4 Ts (2\\)) Tj /R 10 Tf 0 Ts ( kWh.) Tj ET"]) == [
        "It uses 0.9 kWh."
    ]


@pytest.mark.parametrize(
    ("lines", "mended"),
    [
        (["Shut the lid .Then wait ,please"], "Shut the lid. Then wait, please"),
        (["the tem-", "perature of the ﬁlter"], "the temperature of the filter"),
        (["Wait，then stir。Serve"], "Wait, then stir. Serve"),
        (["Boil for 21⁄2 minutes"], "Boil for 2 1/2 minutes"),
        (["See www.Example.com for .5 kg"], "See www.Example.com for .5 kg"),
        (["请先断电，", "再清洗。"], "请先断电，再清洗。"),
    ],
)
def test_typesetting_is_mended(lines, mended):
    assert unwrapped(lines) == mended


def test_placed_words_in_chinese_go_through_the_same_layout():
    lines = [(0, 0, "①取出滤网，用清水冲洗干净以后放在"), (0, 14, "阴凉的地方晾干。"), (0, 28, "②装回滤网。")]
    lines += [
        (x, 80 + 20 * y, one)
        for y, pair in enumerate(["代码 含义", "E1 缺水"])
        for x, one in zip((0, 90), pair.split(), strict=True)
    ]
    words = [Text(one, x, y, x + 10 * len(one), y + 10) for x, y, one in lines]
    assert [(one.number, one.text) for one in laid_out([Page(1, words)])] == [
        (1, "取出滤网，用清水冲洗干净以后放在阴凉的地方晾干。"),
        (2, "装回滤网。"),
        (0, "代码: E1; 含义: 缺水"),
    ]


@pytest.mark.parametrize("seed", range(150))
def test_no_word_is_lost_wherever_it_is_placed(seed):
    pick = random.Random(seed)
    places = pick.sample([(60 * x, 14 * y) for x in range(5) for y in range(12)], pick.randint(1, 40))
    names = [f"{pick.choice('Ww')}ord{chr(97 + n // 26)}{chr(97 + n % 26)}" for n in range(len(places))]
    words = [Text(name, x, y, x + pick.choice([30, 57]), y + 10) for name, (x, y) in zip(names, places, strict=True)]
    rules = [Box(-2, 14 * y - 2, 298, 14 * y - 2) for y in pick.sample(range(13), pick.randint(0, 6))]
    rules += [Box(60 * x - 2, -2, 60 * x - 2, 166) for x in pick.sample(range(6), pick.randint(0, 4))]
    found = " ".join(block.text for block in laid_out([Page(1, words, rules)]))
    assert [name for name in names if name not in found] == []


def test_passages_have_their_pages_and_headings():
    first = [text(50, 50, "Care", size=18), text(50, 80, *LEFT)]
    second = [row(100, "Food", "Heat", "Time"), row(116, "Chips", "200", "18 min")]
    pages = [[*page, text(50, 800, f"Fryer, page {n}", size=9)] for n, page in enumerate([first, second, []], 1)]
    cells = ("Food", "Chips"), ("Heat", "200"), ("Time", "18 min")
    assert read(pdf(*pages), "PDF") == [
        Passage(" ".join(LEFT), ("Care",), 1),
        Passage("Food: Chips; Heat: 200; Time: 18 min", ("Care",), 2, cells),
    ]


LOCK = f"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <{'ab' * 32}> /U <{'cd' * 32}> >> /ID [<01> <01>]"


@pytest.mark.parametrize(
    ("raw", "cause"),
    [
        (pdf([]), "no text"),
        (pdf([text(50, 50, "Secret")], trailer=LOCK), "password"),
        (b"%PDF-1.4 torn", "damaged"),
        (pdf(*[[]] * 5001), "over 5,000 pages"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_gives_its_cause(raw, cause):
    with pytest.raises(Unreadable, match=cause):
        read(raw, "PDF")


def section(heading, *lines):
    return read(pdf([text(50, 50, heading, size=14, font="B"), *spaced(80, *lines)]), "PDF")


def spaced(y, *lines):
    return [text(50, y + 25 * n, line) for n, line in enumerate(lines)]


def steps_of(found):
    return list(dict.fromkeys(one.steps for one in found if one.steps))


def test_announced_bullets_are_steps_with_their_notes_and_what_must_follow():
    lines = ["Proceed as follows:", "\x95 pour in the vinegar;", "Note: It smells.", "\x95 the kettle boils."]
    lines += ["It must now be rinsed, as follows:", "\x95 Empty it."]
    steps = "pour in the vinegar. Note: It smells.", "the kettle boils. It must now be rinsed, as follows:", "Empty it."
    assert steps_of(section("Scale", *lines)) == [steps]


def test_orders_under_a_task_are_steps():
    steps = "Lift the lid.", "Pull out the bag.", "Fit a new one."
    assert steps_of(section("Changing the bag", *(f"\x95 {step}" for step in steps))) == [steps]


@pytest.mark.parametrize(
    "lines",
    [
        ["Cleaning", "\x95 Wipe the case.", "\x95 Never use bleach.", "\x95 Do not soak it."],
        ["Cleaning tips", "\x95 Wipe the case.", "\x95 Rinse the jug.", "\x95 Dry the lid."],
        ["Starting", "First make sure that:", "\x95 the tap is open", "\x95 the lid is shut", "\x95 it is level"],
        ["Stopping", "Do one of the following:", "\x95 Press Stop.", "\x95 Open the lid.", "\x95 Unplug it."],
        ["Parts", "1 Carrying handle", "2 Start button", "3 Water gauge"],
        ["Use", "1. Never cover it.", "2. The cord must be dry.", "3. Unplug it after use."],
        ["Use", "1. Fill it.", "2. Shut it.", "4. Pour it."],
        ["Use", "1. Fill it.", "2. Shut it.", "It clicks.", "2. Pour it."],
    ],
    ids=["rules", "hints", "checks", "alternatives", "legend", "numbered rules", "a step missing", "out of order"],
)
def test_other_lists_are_not_steps(lines):
    found = section(*lines)
    assert steps_of(found) == []
    assert lines[-1][3:].rstrip(".") in " ".join(one.text for one in found)


def test_steps_go_on_past_a_caption_and_a_wrapped_bracket():
    page = [
        text(50, 50, "Use", size=14, font="B"),
        text(50, 80, "1. Fill it (see Fig.", "7) with water.", "2. Shut it."),
    ]
    page += [text(50, 140, "Locked lid", font="B"), text(50, 170, "3. Start it.")]
    assert steps_of(read(pdf(page), "PDF")) == [("Fill it (see Fig. 7) with water.", "Shut it.", "Start it.")]


@pytest.mark.parametrize(("titles", "count"), [(["Fill the drum", "Add the soap"], 1), (["Safety", "Warranty"], 0)])
def test_numbered_headings_are_steps_if_they_are_orders(titles, count):
    page = [text(50, 60 * n, f"{n}. {title}", size=16, font="B") for n, title in enumerate(titles, 1)]
    page += [text(50, 80, *LEFT), text(50, 140, *RIGHT)]
    steps = f"Fill the drum. {' '.join(LEFT)}", f"Add the soap. {' '.join(RIGHT)}"
    assert steps_of(read(pdf(page), "PDF")) == [steps] * count


def test_a_plain_table_keeps_its_caption_header_and_kinds_and_its_footnotes_are_not_steps():
    page = [text(50, 20, "Roasts", size=14), text(50, 42, "Game"), *grid([50, 200, 350, 500, 650], range(50, 131, 20))]
    page += [
        row(65, "Food", "Mode", "Level", "Time"),
        row(85, "Hare", "", "2", "40"),
        row(105, "- boned", "", "3", "25"),
    ]
    page += [row(125, "Quail", "", "3", "15"), text(50, 145, "1) Turn it once.", "2) Cover it.")]
    found = read(pdf(page), "PDF")
    assert (found[1].headings, found[1].text) == (("Roasts", "Game"), "Food: Hare, boned; Level: 3; Time: 25")
    assert steps_of(found) == []


def test_figures_with_no_subject_are_left_unread():
    page = [*grid([50, 200, 350, 500], [50, 70, 90, 110]), row(65, "Cycle", "Heat", "Time", font="B")]
    page += [row(85, "", "40", "95"), row(105, "", "60", "130")]
    assert said(page) == []


def test_a_second_table_in_a_frame_has_its_own_header():
    page = [*grid([50, 500], range(50, 171, 20))]
    page += [rule(x, top, x, bottom) for x in (200, 350) for top, bottom in [(50, 90), (110, 170)]]
    page += [row(65, "Width", "60", "cm"), row(85, "Depth", "55", "cm"), row(105, "Running costs")]
    page += [row(125, "Cycle", "Energy", "Water"), row(145, "Eco", "1", "9"), row(165, "Hot", "2", "14")]
    assert said(page)[-1] == "Cycle: Hot; Energy: 2; Water: 14"


@pytest.mark.parametrize("line", ["Press Menu/", "(at most an hour)", "Tel 0100 200 300", 'B "Eco" key'])
def test_fragments_are_not_headings(line):
    page = [text(50, 50, line, size=12, font="B"), text(50, 80, *LEFT)]
    assert [one.level for one in read_pdf(pdf(page))] == [0, 0]


def test_a_caption_beside_the_text_is_not_a_heading():
    page = [text(50, 50, *LEFT), text(400, 50, "Seen from above.", "", "Seen from below.")]
    page += [text(400, 102, "WRONG", font="B"), text(50, 130, " ".join(LEFT + RIGHT))]
    assert [one.text for one in read_pdf(pdf(page)) if one.level] == []


def test_problems_head_their_remedies():
    lines = ["The fan is loud.", "\x95 Tighten the guard.", "It does not turn.", "\x95 Check the plug."]
    assert [(one.headings[-1], one.text) for one in section("Troubleshooting", *lines)] == [
        ("The fan is loud.", "Tighten the guard."),
        ("It does not turn.", "Check the plug."),
    ]


def test_plain_lines_head_a_task_or_one_of_a_series():
    assert section("Door", "Removing the seal", "1. Open it.", "2. Pull it.")[0].headings[-1] == "Removing the seal"
    assert section("Grill 900W", "It browns.", "Thaw 40W", " ".join(LEFT))[-1].headings == ("Thaw 40W",)


def test_neither_a_cover_nor_a_running_head_is_over_the_chapters():
    names = ["Setup", "Cooking", "Storage", "Repairs", "Parts"]
    pages = [[text(50, 100, "Welcome", size=30)]]
    for n in range(2, 12):
        name = names[n // 2 - 1]
        pages.append([text(50, 30, f"{n} {name}"), text(50, 130 + 9 * n, *LEFT)])
        pages[-1].append(text(50, 100, name, size=12 if n % 2 else 16, font="B"))
    assert {(one.headings, one.text) for one in read(pdf(*pages), "PDF")[1:]} == {
        ((name,), " ".join(LEFT)) for name in names
    }


def test_wide_icons_and_captions_side_by_side_make_no_rows():
    page = [text(50, 50, "\x95 Watch the", "\x95 Use the"), text(140, 50, "lamp go out.", "key to stop.")]
    assert said(page) == ["Watch the lamp go out.", "Use the key to stop."]
    for cells in (
        [("Turn it left.", "Turn it right."), ("Hours", "Minutes")],
        [("B Lid", "D Jug"), ("C Cord", "E Base")],
    ):
        assert not any(one.cells for one in read_pdf(pdf([row(50, *cells[0]), row(63, *cells[1])])))
