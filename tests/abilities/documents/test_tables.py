import io
import zipfile
from datetime import date, datetime, time, timedelta

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl.styles import Font

from tests.abilities.documents.test_library import site  # noqa: F401
from voiceagent.abilities.documents.reading.blocks import Unreadable
from voiceagent.abilities.documents.reading.cell_formats import as_shown
from voiceagent.abilities.documents.reading.confined import read_confined
from voiceagent.abilities.documents.reading.formats import read
from voiceagent.abilities.documents.web import load_url


def texts(raw, kind):
    return [passage.text for passage in read(raw.encode() if isinstance(raw, str) else raw, kind)]


def tables(rows):
    cells = [row.split(",") for row in rows.split("|")]
    page = "<table>" + "".join("<tr><td>" + "<td>".join(row) for row in cells)
    return [
        read(rows.replace("|", "\n").encode(), "CSV"),
        read(page.encode(), "HTML"),
        read(saved(book(cells)), "Excel"),
    ]


def book(rows):
    made = openpyxl.Workbook()
    for row in rows:
        made.active.append([cell if cell != "" else None for cell in row])
    return made


def saved(made):
    made.save(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize(
    "rows",
    [
        "Roofer,Ada Cole|Vet,Bo Lind|Tutor,Cy Park",
        "Roofer,Ada|Vet,Bo Lind|Tutor,Cy Park",
        "Roofer,Ada Cole,Leeds|Vet,Bo Lind,York",
        "Sunday,roast|Thursday,pasta",
        "Glass,Monday,Friday|Paper,Tuesday,Sunday",
        "Milk,Fridge|Olive Oil,Pantry|Baked Beans,Pantry",
        "Name,Ada|Age,7|Height,120|Weight,22",
        "Name,Ada,Town,Leeds|Age,7,Phone,0161 496 0000",
        "Roofer,unknown|Vet,0161 496 0001|Tutor,0161 496 0002|Cook,0161 496 0003",
        "Wifi,tulip|Gate,1234|Alarm,5678|Bike,9012",
        "Flour,200 g,300 g|Eggs,2,3",
        "Rent,2000,2010|Gas,40,50",
        "F1,Door open|F2,No water",
        "Spare key location,Living room|Fuse box location,Utility room",
        "Name,Job",
        "水工,王明|电工,李华",
        "周一,厨余|周二,可回收",
        "姓名,王明|年龄,七岁|电话,13800000000",
    ],
)
def test_data_is_never_taken_for_a_header(rows):
    for found in tables(rows):
        assert [[cell for _, cell in one.cells] for one in found] == [row.split(",") for row in rows.split("|")]
        assert not any(name for one in found for name, _ in one.cells)


@pytest.mark.parametrize(
    "rows",
    [
        "Trade,Name|Roofer,Ada Cole",
        "Error code,Possible causes|F1,Door open",
        "Day,Supper|Sunday,roast|Thursday,pasta",
        "Field,Value|Name,Ada|Age,7",
        "Striker,Goals|Ada,3|Bo,0|Cy,12",
        "Joint,Heat,Rest|Beef,180,20|Pork,190,10",
        "Child,Mon,Tue|Ada,gym,swim",
        "Bill,2030,2031|Gas,400,450",
        "Contact,Known from|Ada Cole,school|Bo Lind,work",
        "Imię,Miasto|Michał Wójcik,Łódź|Paweł Król,Kraków",
        "故障代码,处理方法|F1,关门",
    ],
)
def test_a_header_is_known_by_its_words_or_its_columns(rows):
    header, *body = (row.split(",") for row in rows.split("|"))
    for found in tables(rows):
        assert [one.cells for one in found] == [tuple(zip(header, row, strict=True)) for row in body]


@pytest.mark.parametrize(
    ("kind", "written", "expected"),
    [
        ("CSV", "Source,Bank,\nDay,Shop,Sum\nMon,Deli,4\n", ["Source, Bank", "Day: Mon; Shop: Deli; Sum: 4"]),
        ("CSV", "Dish,Heat,Time\n,°C,(min)\nPie,180,40", ["Dish: Pie; Heat (°C): 180; Time (min): 40"]),
        ("CSV", "Flat,,Gas\nRoom,Floor,Cost\nHall,2,40", ["Flat Room: Hall; Flat Floor: 2; Gas Cost: 40"]),
        ("CSV", "Name,Age\nAda,7\n\nBo,9", ["Name: Ada; Age: 7", "Name: Bo; Age: 9"]),
        ("CSV", "Name,Age\nAda,7\n\nBulbs\n\nRoom,Type\nHall,E27", ["Name: Ada; Age: 7", "Room: Hall; Type: E27"]),
        ("CSV", 'Code,Meaning\n"F1\nF2","Open\nDry"', ["Code: F1; Meaning: Open", "Code: F2; Meaning: Dry"]),
        ("CSV", '"Ada\nVet","4 Elm Road\nLeeds"', ["Ada; Vet: 4 Elm Road; Leeds"]),
        ("Markdown", "|Sunday|roast|\n|-|-|\n|Friday|fish|", ["Sunday: roast", "Friday: fish"]),
        ("HTML", "<table><tr><td><b>Cut</b><td><b>Way</b><tr><td>Shin<td>Stew", ["Cut: Shin; Way: Stew"]),
        (
            "HTML",
            "<table><tr><td>Cod<td>Fillet<br>Whole<td>8 min<br>20 min",
            ["Cod; Fillet; 8 min", "Cod; Whole; 20 min"],
        ),
        (
            "HTML",
            "<table><tr><th rowspan=2>Dish<th colspan=2>Fan<tr><th>Heat<th>Time<tr><td>Pie<td>180<td>40",
            ["Dish: Pie; Fan Heat: 180; Fan Time: 40"],
        ),
    ],
)
def test_rows(kind, written, expected):
    assert texts(written, kind) == expected


def test_a_list_in_a_cell_has_a_line_for_each_item():
    page = b"<table><tr><td>Leak<td><ul><li><p>Check the\nhose<li>Shut it</ul><td><ol><li>2 clips<li>1 seal</ol>"
    (row,) = read(page, "HTML")
    assert [cell for _, cell in row.cells] == ["Leak", "Check the hose\nShut it", "2 clips\n1 seal"]


async def test_a_workbook_is_read_as_it_is_seen():
    made = book([["Bills"], [], ["Owed to", "By", "Cost", "Old"], ["Gas", date(2031, 3, 4), 41.5, 1], ["", "", 7, 2]])
    page = made.active
    page.title = "Flat"
    page.merge_cells("A1:C1")
    page.merge_cells("A4:A5")
    page["C4"].number_format = '"£"0.00'
    page.append(["Unseen", "", 3])
    page.row_dimensions[6].hidden = page.column_dimensions["D"].hidden = True
    made.create_sheet("Private").append(["Unseen"])
    made["Private"].sheet_state = "hidden"
    made.create_sheet("Empty")
    assert [(one.headings, one.text) for one in (await read_confined(saved(made), "Excel")).passages] == [
        (("Flat", "Bills"), "Owed to: Gas; By: 2031-03-04; Cost: £41.50"),
        (("Flat", "Bills"), "Owed to: Gas; Cost: 7"),
    ]


async def test_a_workbook_at_an_address_is_known_by_its_type(site):  # noqa: F811
    url, pages, _ = site
    media = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet; charset=utf-8"
    pages["/export"] = 200, {"Content-Type": media}, saved(book([["Rent", 42]]))
    assert texts(*await load_url(f"{url}/export")) == ["Rent: 42"]


def test_a_bold_or_frozen_row_is_a_header():
    bold, frozen = (book([["Cut", "Way"], ["Shin", "Stew"]]) for _ in range(2))
    assert texts(saved(bold), "Excel") == ["Cut: Way", "Shin: Stew"]
    bold.active["A1"].font = bold.active["B1"].font = Font(bold=True)
    frozen.active.freeze_panes = "A2"
    assert texts(saved(bold), "Excel") == texts(saved(frozen), "Excel") == ["Cut: Shin; Way: Stew"]


def test_a_formula_gives_its_saved_result():
    source = zipfile.ZipFile(io.BytesIO(saved(book([["Rent", "=6*7"]]))))
    with zipfile.ZipFile(file := io.BytesIO(), "w") as target:
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(b"</f><v></v>", b"</f><v>42</v>"))
    assert texts(file.getvalue(), "Excel") == ["Rent: 42"]


@pytest.mark.parametrize(
    ("value", "code", "shown"),
    [
        (0.1 + 0.2, "General", "0.3"),
        (13800000000, "General", "13800000000"),
        (0.125, "0%", "13%"),
        (0.5, "#.##", "0.5"),
        (42, "00000", "00042"),
        (1234.5, "[$€-407] #,##0.00", "€ 1,234.50"),
        (-1234.5, '"$"#,##0.00_);[Red]\\("$"#,##0.00\\)', "-$1,234.50"),
        (0, '_-"£"* #,##0.00_-;\\-"£"* #,##0.00_-;_-"£"* "-"??_-;_-@_-', "£0.00"),
        (2.5, '0.0" kg"', "2.5 kg"),
        (2025550143, "[<=9999999]###\\-####;\\(###\\)\\ ###\\-####", "(202) 555-0143"),
        (1.5, "# ?/?", "1 1/2"),
        (12000, '0,"k"', "12k"),
        (datetime(2031, 3, 4), "mm-dd-yy", "2031-03-04"),
        (datetime(2031, 3, 4), "[$-809]dddd\\ d\\ mmmm\\ yyyy;@", "Tuesday 4 March 2031"),
        (datetime(2031, 3, 4, 9, 5), 'yyyy"年"m"月"d"日" hh:mm', "2031年3月4日 09:05"),
        (time(15, 30), "h:mm AM/PM", "3:30 PM"),
        (timedelta(hours=26, minutes=5), "[h]:mm", "26:05"),
    ],
)
def test_values_follow_their_format(value, code, shown):
    assert as_shown(value, code) == shown


@settings(max_examples=300, derandomize=True, deadline=None)
@given(
    st.floats(allow_nan=False, allow_infinity=False) | st.datetimes(),
    st.text('0#?.,%;"\\[]$-_*/ ymdhsE@<1', max_size=10),
)
def test_no_format_makes_a_workbook_unreadable(value, code):
    assert isinstance(as_shown(value, code), str)


@pytest.mark.parametrize("raw", [b"\xd0\xcf\x11\xe0", b"<table>", b"PK\x05\x06" + bytes(18)])
def test_other_spreadsheets_are_told_how_to_be_saved(raw):
    with pytest.raises(Unreadable, match=r"Save it as \.xlsx"):
        read(raw, "Excel")


@pytest.mark.parametrize("kind", ["Word", "Excel", "EPUB"])
def test_an_archive_that_unpacks_too_far_is_refused(kind):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("a.xml", "")
        archive.getinfo("a.xml").file_size = 31_000_000
    with pytest.raises(Unreadable, match="unpacks to over"):
        read(file.getvalue(), kind)
