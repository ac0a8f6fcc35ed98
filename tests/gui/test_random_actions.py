"""A hurried technician: whatever is dropped, removed or answered, no stored result moves to another patient."""

import random
from contextlib import suppress

import pytest

from engine.records import queries
from gui.window import MainWindow
from tests.gui.user import User
from tests.helpers import table

ANSWERS = ("A correction", "Another run", "Score without one", "Replace it with these", "Open run 1", "Open run 2")


def day(number):
    """Every day uses the same sample IDs and file names, for other patients."""
    counts = [("Genus", "U-1", "U-2"), ("Porphyromonas", 1000 + number, 0), ("Sphingomonas", 100, 1000 + number)]
    sheet = [("sample", "patient", "sex", "age"), *((f"U-{n}", f"D{number}-{n}", "M", 60 + number) for n in (1, 2))]
    return {"t.csv": table([*counts, ("Escherichia", 2900, 3000)]), "s.csv": table(sheet)}


def stored():
    records = [each.signoff.record for each in queries.search(queries.Search(state="all"))]
    return {entry.signoff.record: entry for entry in queries.entries(records)}


@pytest.mark.parametrize("seed", range(4))
def test_no_result_changes_patient_and_no_released_one_changes_at_all(seed, verified_index, user, write):
    dice, seen, windows = random.Random(seed), {}, [user.window]

    def drop():
        files = day(dice.randrange(3))
        user.drop(*(write(name, files[name]) for name in dice.choice([["t.csv"], ["s.csv"], ["t.csv", "s.csv"]] * 2)))

    def remove():
        if user.results.files.items:
            user.qtbot.waitUntil(lambda: len(user.rows(user.results.file_list, [0])) == len(user.results.files.items))
            user.click_row(user.results.file_list, dice.randrange(len(user.results.files.items)), column=3)

    def answer():
        for words in dice.sample(ANSWERS, len(ANSWERS)):
            with suppress(LookupError):
                user.click(words)
                break

    def release():
        if user.button("Release…").isEnabled() and any(
            e.signoff.state == "draft" for e in user.results.workspace.entries
        ):
            user.release(comment="Seen")

    def clear():
        with suppress(LookupError):
            user.click("Clear")

    def restart():
        nonlocal user
        user.window.close()
        windows.append(MainWindow())
        user.qtbot.addWidget(windows[-1])
        windows[-1].show()
        (user := User(windows[-1], user.qtbot)).wait()

    user.drop(*(write(name, content) for name, content in day(0).items()))
    for action in [release, *dice.choices([drop, remove, answer, release, clear, restart], [6, 2, 4, 3, 2, 1], k=60)]:
        action()
        user.qtbot.wait(1)
        now = stored()
        for record, before in seen.items():
            assert now[record].result.info.patient == before.result.info.patient
            if before.signoff.released_at:
                assert (now[record].result.call, now[record].result.info) == (before.result.call, before.result.info)
                assert now[record].result.score == before.result.score
                assert now[record].signoff.released_at == before.signoff.released_at
            if before.signoff.state == "released" and now[record].signoff.state != "released":
                assert any(e.signoff.amends == record and e.signoff.released_at for e in now.values())
        seen = now
    windows[-1].close()
    assert any(entry.signoff.released_at for entry in seen.values())
