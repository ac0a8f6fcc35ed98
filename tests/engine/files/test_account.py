from dataclasses import replace

import pytest

from engine.core.jobs import UNWATCHED
from engine.files.account import ONE_SAMPLE, Unconfirmed, account_of, confirm
from engine.files.text import read_text

SHEET = read_text("t.csv", b"Run 7,,\nGenus,U1,Percent\n\nAerococcus,5,1\nTotal,5,1\n", UNWATCHED)
ACCOUNT = account_of(SHEET, 1, {0: "Genus", 1: ONE_SAMPLE}, [2])


def test_what_was_not_read_is_named():
    assert (ACCOUNT.unused_columns, ACCOUNT.unused_rows) == (["Percent"], ((5, "Total"),))


def test_a_guess_is_asked_about_until_it_is_confirmed():
    with pytest.raises(Unconfirmed, match=r"t\.csv: Is U1 a sample\?"):
        confirm(SHEET, ACCOUNT, "Is U1 a sample?")
    assert confirm(replace(SHEET, confirmed=True), ACCOUNT, "Is U1 a sample?") is None
