import csv
import os
import sqlite3
import subprocess
import sys
from datetime import date

import pytest

from engine.core.errors import InputError
from engine.core.folders import ROOT
from engine.domain.letterhead import Letterhead
from engine.domain.patient import Patient
from engine.records import backup, lab_system, queries, store
from engine.records.erasure import erase_patient
from engine.records.queries import Search
from engine.records.saving import save_batch, withdraw_run
from engine.reports.export import export_report
from engine.workflow.examples import example_files
from tests.helpers import amended, batch, pdf_pages, plate, release, table

HEAD = Letterhead("Lab One")
COUNTS = "Genus,U-1,=U-2\nPorphyromonas,1000,0\nSphingomonas,100,1000\nEscherichia,2900,3000\n"
SHEET = "sample,patient,name,sex,age\nU-1,MRN-771,Zoë Quill,M,70\n=U-2,MRN-882,,M,70\n"


@pytest.fixture
def files(write):
    return write("t.csv", COUNTS), write("s.csv", SHEET)


def save(*paths, lot="L7", **options):
    return save_batch(batch(*paths, lot=lot, **options), HEAD)


def states():
    return [
        (found.sample, found.signoff.version, found.signoff.word)
        for found in reversed(queries.search(Search(state="all")))
    ]


def printed(records, path):
    export_report(queries.stored_report(records), "pdf", path)
    return pdf_pages(path)


def test_a_result_comes_back_whole_with_a_copy_of_its_file_in_a_private_store(files, home, tmp_path):
    saved = save(*files).entries
    assert [(e.result, e.signoff) for e in queries.entries([1, 2])] == [(e.result, e.signoff) for e in saved]
    queries.save_stored_copy(saved[0].result.sources[0], tmp_path / "copy")
    assert (tmp_path / "copy").read_text() == COUNTS
    assert os.name == "nt" or (home.stat().st_mode & 0o777, (home / store.FILE_NAME).stat().st_mode & 0o777) == (
        0o700,
        0o600,
    )


def test_examples_are_not_saved_and_looking_creates_nothing(home):
    save(*example_files("urobiome"))
    assert queries.search(Search()) == [] and not home.exists()


def test_the_same_file_again_is_noticed_under_any_name(files, write):
    save(*files)
    assert "Scored before" in save(write("elsewhere/copy.csv", COUNTS), files[1]).notes[0]
    assert states() == [("U-1", 1, "Draft"), ("=U-2", 1, "Draft")]


def test_scoring_again_makes_a_version_and_a_released_result_stands_until_amended(files, write):
    save(*files)
    release([1], HEAD)
    save(files[0], write("s.csv", SHEET.replace(",M,", ",F,")))
    assert states() == [
        ("U-1", 1, "Released"),
        ("=U-2", 1, "Superseded"),
        ("U-1", 2, "Draft amendment"),
        ("=U-2", 2, "Draft"),
    ]
    with pytest.raises(InputError, match="reason"):
        release([4, 3], HEAD)
    assert states()[3] == ("=U-2", 2, "Draft")
    release([3], HEAD, "Sex was wrong")
    assert [states()[0], states()[2]] == [("U-1", 1, "Superseded"), ("U-1", 2, "Amended")]
    assert [entry.result.call for entry in queries.entries([1, 3])] == ["positive", "no_call"]


def test_a_released_result_is_locked_and_the_trail_is_append_only(files):
    save(*files)
    release([1], HEAD)
    save(*files, lot="L8")
    assert [entry.signoff.lot for entry in queries.entries([1, 2])] == ["L7", "L8"]
    for statement in (
        "UPDATE results SET score = 9 WHERE id = 1",
        "UPDATE results SET state = 'draft' WHERE id = 1",
        "UPDATE contents SET body = ''",
        "DELETE FROM audit",
        "UPDATE audit SET who = ''",
    ):
        with pytest.raises(sqlite3.IntegrityError), store.transaction(writing=True) as connection:
            connection.execute(statement)
    assert [(row[1], row[4]) for row in queries.audit_trail([1]).rows] == [
        ("Released", "Director"),
        ("Comment", "Director"),
        ("Scored", "Operator 1"),
    ]


def test_a_simulated_result_cannot_be_released(write):
    save(write("p.csv", plate()))
    with pytest.raises(InputError, match="simulated"):
        release([1], HEAD)


def test_a_retest_is_linked_to_the_invalid_attempt_but_a_second_plate_is_not_a_retest(write):
    first = write("a.csv", plate({"PCA3": None}))
    save(first)
    second = save(first, write("b.csv", "Sample,Target,Ct\nP1,PCA3,30\n")).entries[0].signoff
    assert (second.version, second.retest_of) == (2, None)
    failed = save(first := write("c.csv", plate({"ACTB": 40}, "P2")))
    alone = save(again := write("d.csv", plate(sample="P2")))
    assert alone.entries[0].signoff.retest_of is None and list(alone.repeats) == [failed.run]
    withdraw_run(alone.run, "Operator 1", "Added to the first run")
    (question,) = batch(first, again).problems
    retest = save(first, again, answers={question.key: next(iter(question.choices))}).entries[0].signoff
    assert retest.retest_of == failed.entries[0].signoff.record


@pytest.mark.parametrize(
    ("wanted", "samples"),
    [
        (Search("zoË"), ["U-1"]),
        (Search("882"), ["=U-2"]),
        (Search("%"), []),
        (Search("l7", call="negative"), ["=U-2"]),
        (Search("wci-genus", assay="qpcr"), []),
        (Search(str(date.today())), ["=U-2", "U-1"]),
        (Search(since="2999-01-01"), []),
    ],
)
def test_search(wanted, samples, files):
    save(*files)
    assert [found.sample for found in queries.search(wanted)] == samples


def test_the_lab_system_gets_released_results_only(files, tmp_path):
    save(*files)
    release([2], HEAD)
    lab_system.export_released(tmp_path / "out.csv")
    (row,) = csv.DictReader((tmp_path / "out.csv").read_text(encoding="utf-8").splitlines())
    assert (row["sample"], row["call"], row["approver"], float(row["score"])) == (
        "'=U-2",
        "negative",
        "Director",
        pytest.approx(-8.55 / 70.03 / 4),
    )


def test_a_restored_backup_prints_the_same_report_without_files(files, tmp_path, monkeypatch):
    save(*files)
    release([1], HEAD)
    before = (states(), printed([1, 2], tmp_path / "a.pdf"))
    backup.back_up(tmp_path / "backup.zip")
    files[0].unlink()
    monkeypatch.setenv("UROCALL_HOME", str(tmp_path / "empty"))
    assert backup.restore(tmp_path / "backup.zip", "Operator 1") is None
    assert (states(), printed([1, 2], tmp_path / "b.pdf")) == before
    assert "Released" in before[1][1] and "Lab One" in before[1][1] and "Draft" in before[1][2]


def test_restoring_keeps_what_it_replaces_and_a_damaged_backup_changes_nothing(files, tmp_path, write):
    backup.back_up(tmp_path / "backup.zip")
    save(*files)
    with pytest.raises(InputError, match="damaged"):
        backup.restore(write("cut.zip", (tmp_path / "backup.zip").read_bytes()[:-40]), "x")
    assert len(states()) == 2
    aside = backup.restore(tmp_path / "backup.zip", "x")
    assert states() == [] and b"MRN-771" in (aside / store.FILE_NAME).read_bytes()


def test_erasing_leaves_no_trace_of_the_patient_and_all_of_the_others(files, home, write, tmp_path):
    save(*files)
    later_sheet = write("later.csv", "sample,patient,sex\nU-9,MRN-999,M\nU-8,MRN-771,M\n")
    other = save(write("u9.csv", "Genus,U-9\nPorphyromonas,5000\n"), later_sheet).entries[0].result
    release([1], HEAD)
    amended(1, Patient("MRN-771", "Zoë Quille"), "Quill was misspelt")
    assert erase_patient(1, "Director") == "2 results erased."
    stored = b"".join(path.read_bytes() for path in home.iterdir()).lower()
    assert not any(word in stored for word in (b"mrn-771", b"quill", b"u-1"))
    assert [sample for sample, _, _ in states()] == ["=U-2", "U-9"]
    for file in (*queries.entries([2])[0].result.sources, *other.companions):
        with pytest.raises(InputError, match="No copy"):
            queries.save_stored_copy(file, tmp_path / "copy")
    queries.save_stored_copy(other.sources[0], tmp_path / "copy")
    assert [row[1] for row in queries.audit_trail([1]).rows] == ["Erased", "Released", "Comment", "Scored"]


KILLED_SAVE = """
import os, sqlite3, sys, main
connect, left = sqlite3.connect, [int(sys.argv.pop())]
def count(statement):
    left[0] -= 1
    if not left[0]:
        os._exit(9)
def doomed(*arguments, **options):
    connection = connect(*arguments, **options)
    connection.execute("PRAGMA cache_size = 1")  # so that half-written pages reach the file
    connection.set_trace_callback(count)
    return connection
sqlite3.connect = doomed
sys.exit(main.main())
"""


def test_a_process_killed_while_saving_leaves_the_batch_whole_or_absent(write):
    path = write("t.csv", table([("Genus", *(f"S{n}" for n in range(40))), ("Porphyromonas", *[5000] * 40)]))
    outcomes = []
    for statements in (8, 20, 45, 150, 280, 9999):
        status = subprocess.run(
            [sys.executable, "-c", KILLED_SAVE, "score", path, "--save", str(statements)], cwd=ROOT, capture_output=True
        ).returncode
        outcomes.append((status, len(states())))
    assert outcomes == [(9, 0)] * 5 + [(0, 40)]


def test_two_copies_at_once_lose_nothing(write):
    paths = [
        write(f"{n}.csv", table([("Genus", *(f"S{n}-{m}" for m in range(200))), ("Porphyromonas", *[5000] * 200)]))
        for n in range(3)
    ]
    copies = [
        subprocess.Popen([sys.executable, "main.py", "score", path, "--save"], cwd=ROOT, stdout=subprocess.DEVNULL)
        for path in paths
    ]
    assert [copy.wait() for copy in copies] == [0, 0, 0] and len(queries.search(Search(most=-1))) == 600


@pytest.mark.parametrize(
    ("pragma", "cause"), [("max_page_count = 1", "disk is full"), ("query_only = ON", "cannot be written to")]
)
def test_a_full_disk_or_read_only_folder_loses_nothing(pragma, cause, files, write, monkeypatch):
    save(*files)
    connect = sqlite3.connect
    monkeypatch.setattr(
        sqlite3,
        "connect",
        lambda *arguments, **options: connect(*arguments, **options).execute(f"PRAGMA {pragma}").connection,
    )
    with pytest.raises(store.StoreError, match=cause):
        save(write("big.csv", table([("Genus", *(f"S{n}" for n in range(99))), ("Porphyromonas", *[5000] * 99)])))
    assert len(states()) == 2


def test_a_busy_store_says_so(files, monkeypatch):
    monkeypatch.setattr(store, "WAIT_SECONDS", 0.05)
    with store.transaction(writing=True), pytest.raises(store.StoreError, match="another copy"):
        save(*files)


@pytest.mark.parametrize(
    ("at", "patch", "cause"), [(0, b"garbage garbage ", "damaged"), (60, (99).to_bytes(4), "newer")]
)
def test_a_damaged_or_newer_store_is_refused_untouched(at, patch, cause, files, home):
    save(*files)
    content = bytearray((home / store.FILE_NAME).read_bytes())
    content[at : at + len(patch)] = patch
    (home / store.FILE_NAME).write_bytes(content)
    with pytest.raises(store.StoreError, match=cause):
        save(*files)
    assert (home / store.FILE_NAME).read_bytes() == content


def test_a_later_migration_runs_once_and_keeps_the_rows(files, monkeypatch):
    save(*files)
    monkeypatch.setattr(
        store,
        "MIGRATIONS",
        (*store.MIGRATIONS, lambda record: record.execute("ALTER TABLE results ADD COLUMN note TEXT")),
    )
    assert len(states()) == len(states()) == 2
