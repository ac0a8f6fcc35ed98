"""A workbook's cells mean what they show."""

import io

import openpyxl
import pytest
import xlwt

from engine.core.jobs import UNWATCHED
from engine.files.source import Source
from tests.helpers import read, zipped

SHOWN = [
    (7, "000", "007"),
    (123456, "0000", "123456"),
    (7, '"U-"000', "U-007"),
    (1234, "000\\-0000", "000-1234"),
    (1234, "#00000", "01234"),
    (7, "000#", "0007"),
    (7, '"H"General', "H7"),
    (7, "#", 7),
    (0.35, "0%", "35%"),
    (0.99512, "0.0%", "99.5120%"),
    (35, '0.0"%"', "35%"),
    (24.25, "00", 24.25),
    (24.256, "0.00", 24.256),
    (1200, "#,##0", 1200),
    (5, '0" reads"', 5),
]


def xlsx(rows):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for line, cells in enumerate(rows, start=3):
        for column, (value, code) in enumerate(cells, start=2):
            book.active.cell(line, column, value).number_format = code
    book.save(content)
    return content.getvalue()


def xls(rows):
    book, content = xlwt.Workbook(), io.BytesIO()
    sheet = book.add_sheet("Sheet")
    for line, cells in enumerate(rows, start=2):
        for column, (value, code) in enumerate(cells, start=1):
            sheet.write(line, column, value, xlwt.easyxf(num_format_str=code))
    book.save(content)
    return content.getvalue()


@pytest.mark.parametrize("save", [xlsx, xls])
def test_cells_are_read_as_shown(save, write):
    path = write("book", save([[(1, "General"), (value, code)] for value, code, _ in SHOWN]))
    assert list(Source(path, UNWATCHED).sheet("Sheet").rows) == [(1, shown) for _, _, shown in SHOWN]


def test_opendocument_cells_are_read_as_shown(write):
    def cell(kind, value, shown):
        return (
            f'<table:table-cell office:value-type="{kind}" office:value="{value}"><text:p>{shown}</text:p>'
            "</table:table-cell>"
        )

    spaces = " ".join(f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text"))
    content = (
        f'<office:document-content {spaces}><office:body><office:spreadsheet><table:table table:name="Sheet">'
        '<table:table-row table:number-rows-repeated="2"><table:table-cell/></table:table-row><table:table-row>'
        '<table:table-cell table:number-columns-repeated="2"/>'
        f"{cell('float', 7, '007')}{cell('percentage', 0.35, '35%')}{cell('float', 0.5, '0.50')}"
        "</table:table-row></table:table></office:spreadsheet></office:body></office:document-content>"
    )
    members = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<manifest/>",
        "content.xml": content,
    }
    assert list(Source(write("b.ods", zipped(members)), UNWATCHED).sheet("Sheet").rows) == [("007", "35%", 0.5)]


def test_a_percent_cell_under_a_percent_header_is_divided_once(write):
    header = [(name, "General") for name in ("Sample", "Tumour fraction (%)", "Conversion (%)")]
    (info,) = read(write("s.xlsx", xlsx([header, [(7, "000"), (0.005, "0.0%"), (99.5, "General")]])))[0].infos
    assert (info.sample, info.fields) == ("007", pytest.approx({"tumour_fraction": 0.005, "conversion": 0.995}))


def test_a_cell_merged_over_several_rows_is_in_each(tmp_path):
    book = openpyxl.Workbook()
    for row in (("Sample", "Sex"), ("A", "F"), ("B",), ("C",)):
        book.active.append(row)
    book.active.merge_cells("B2:B3")
    book.save(tmp_path / "s.xlsx")
    assert [info.patient.sex for info in read(tmp_path / "s.xlsx")[0].infos] == ["female", "female", ""]
