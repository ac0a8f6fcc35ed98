import pytest

from engine.assays.cfdna.sheet_fields import SHEET_FIELDS, stated
from engine.domain.details import DetailColumns

COLUMNS = DetailColumns(SHEET_FIELDS)


def entry(cell):
    return COLUMNS.entry({"sample": "S1", COLUMNS.meaning("numberofmutations"): cell}, {})


@pytest.mark.parametrize(("cell", "count"), [("0", 0), ("3", 3), (2.0, 2), ("", None), ("NA", None)])
def test_a_count_is_read_and_none_found_is_not_none_given(cell, count):
    assert stated(entry(cell), "mutation_count") == count and not entry(cell).faults


@pytest.mark.parametrize("cell", ["-1", "1.5", "TERT"])
def test_what_is_no_count_is_a_fault(cell):
    assert "is not a count" in entry(cell).faults[0].message
