from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.core.errors import InputError
from engine.files.dates import read_date
from engine.files.numbers import read_block, small_number
from engine.files.sheet import Sheet
from tests.helpers import read


def column(*cells):
    return (
        read_block(Sheet("t", "", [(cell,) for cell in cells], range(1, len(cells) + 1)), range(len(cells)), [0])
        .ravel()
        .tolist()
    )


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234", "2,5"], [1.234, 2.5]),
        (["1,234", "2.5"], [1234, 2.5]),
        (["1.234", "1.234.567"], [1234, 1234567]),
        (["1,234", "567"], [1234, 567]),
        (["12.345", "37.655", "50"], [12.345, 37.655, 50]),
        (["1.234", "5000"], [1.234, 5000]),
        (["1'234", "2e+03", "−3", "４", "5%"], [1234, 2000, -3, 4, 5]),
    ],
)
def test_the_table_shows_its_own_decimal_mark(cells, values):
    assert column(*cells) == pytest.approx(values)


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["1,000", "3,000"], "ambiguous"),
        (["2,5", "3.5"], "decimal mark"),
        (["1_000"], "not a number"),
        (["1e999"], "not a number"),
    ],
)
def test_a_doubtful_number_is_refused(cells, cause):
    with pytest.raises(InputError, match=cause):
        column(*cells)


@given(st.lists(st.integers(0, 10**11), min_size=1, max_size=8), st.sampled_from([",.", ".,", " ,", "'."]))
def test_any_grouping_reads_back(hundredths, marks):
    cells = [f"{n / 100:,.2f}".translate(str.maketrans(",.", marks)) for n in hundredths]
    assert column(*cells) == pytest.approx([n / 100 for n in hundredths])


def test_a_ct_never_has_thousands():
    assert small_number("24,123") == small_number("24.123") == 24.123


@given(
    st.dates(date(1930, 1, 1), date(2026, 1, 1)),
    st.sampled_from(["%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%d %b %Y", "%B %d, %Y", "%d.%m.%Y", "%Y-%m-%dT08:30:00"]),
)
def test_date_spellings(day, spelling):
    assert read_date(day.strftime(spelling), "day") == day


def test_an_excel_serial_is_a_date():
    assert read_date(36526.0, "") == date(2000, 1, 1)


def test_an_ambiguous_date_is_settled_by_its_column_or_the_setting_and_else_refused(write):
    path = write("s.csv", "sample,collected\nA,03/04/2026\n")
    with pytest.raises(InputError, match=r"line 2: .*ambiguous"):
        read(path)
    assert read(path, date_order="month")[0].infos[0].specimen.collected == date(2026, 3, 4)
    assert read(write("s.csv", "sample,collected\nA,03/04/2026\nB,25/04/2026\n"))[0].infos[
        0
    ].specimen.collected == date(2026, 4, 3)


def test_age_comes_from_birth_and_collection(write):
    infos = read(write("s.csv", "Sample ID,DOB,Collection date\nA,1975-06-02,2026-06-01\nB,1975-06-01,2026-06-01\n"))[
        0
    ].infos
    assert [info.years for info in infos] == [50, 51]
