"""Failures and crashes around the record, and who it says that a patient is."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from engine.core.errors import InputError
from engine.domain.patient import Patient
from engine.files.scratch import clear_leftovers
from engine.files.stored import refuse_protected
from engine.records import backup, erasure, queries, store
from engine.records.queries import Search
from engine.workflow.models.library import add_model, retitled
from tests.engine.records.test_record import COUNTS, SHEET, save
from tests.helpers import adopted, amended, release, score

LATER = "Genus,V-1\nPorphyromonas,1500\nSphingomonas,200\nEscherichia,2900\n"


@pytest.fixture(autouse=True)
def saved(home, write):
    save(write("t.csv", COUNTS), write("s.csv", SHEET))


def samples(text=""):
    return sorted(each.sample for each in queries.search(Search(text)))


def test_a_restore_that_fails_at_its_last_step_leaves_the_old_record(write, tmp_path, monkeypatch):
    backup.back_up(tmp_path / "b.zip")
    save(write("v.csv", LATER))
    monkeypatch.setattr(Path, "replace", lambda *_: (_ for _ in ()).throw(PermissionError()))
    with pytest.raises(InputError, match="old record is still in place"):
        backup.restore(tmp_path / "b.zip", "Director")
    assert samples() == ["=U-2", "U-1", "V-1"]


@pytest.mark.parametrize("work", ["backup.back_up(Path(sys.argv[1], 'new.zip'))", "backup.restore(old, 'Director')"])
def test_a_killed_backup_or_restore_leaves_the_record_and_after_the_next_start_no_scratch(work, home, tmp_path):
    backup.back_up(tmp_path / "b.zip")
    script = (
        "import os, sys; from pathlib import Path; from engine.records import backup; "
        f"old = Path(sys.argv[1], 'b.zip'); Path.replace = lambda *_: os._exit(9); {work}"
    )
    assert subprocess.run([sys.executable, "-c", script, tmp_path], env=os.environ, check=False).returncode == 9
    assert list(tmp_path.rglob(".urocall-*")) + list(home.rglob(".urocall-*"))
    clear_leftovers()
    assert not list(tmp_path.rglob(".urocall-*")) + list(home.rglob(".urocall-*")) and samples() == ["=U-2", "U-1"]


@pytest.mark.parametrize("lose", [Path.unlink, lambda path: path.write_bytes(b"")])
def test_a_missing_or_empty_record_is_noticed(lose, home):
    lose(home / store.FILE_NAME)
    with pytest.raises(InputError, match="missing or empty"):
        samples()


def test_erasure_says_that_it_happened_even_if_the_disk_is_too_full_to_compact(monkeypatch):
    def full(create):
        raise store.StoreError("The disk is full.")

    assert ("Stored copy", "s.csv") in erasure.what_would_go(1)
    monkeypatch.setattr(erasure, "connection", full)
    assert erasure.erase_patient(1, "Director").startswith("1 result erased. The file could not be compacted")
    assert samples() == ["=U-2"]


def test_no_export_replaces_the_record_or_an_input(home, tmp_path):
    for path in (home / store.FILE_NAME, home / "settings.json", tmp_path / "t.csv"):
        with pytest.raises(InputError, match="Choose another"):
            refuse_protected(path, [tmp_path / "t.csv"])


def test_a_backup_holds_a_model_whatever_its_name(tmp_path):
    add_model(retitled(adopted("wci-genus"), "Größe 尿"))
    backup.back_up(tmp_path / "b.zip")
    assert sum(name.startswith("models/") for name in zipfile.ZipFile(tmp_path / "b.zip").namelist()) == 1


def test_search_finds_a_name_in_either_order_without_accents_and_a_run_by_its_file():
    assert (samples("quill zoe"), samples("t.csv")) == (["U-1"], ["=U-2", "U-1"])
    assert {row[3] for row in queries.audit_trail(text="scored u-1").rows} == {"U-1"}


def test_a_patient_id_that_the_record_knows_with_another_sex_gets_no_call(write):
    save(write("v.csv", LATER), write("f.csv", "sample,patient,sex,age\nV-1,W1,F,70\n"))
    result = score(write("w.csv", COUNTS.replace("1000", "990")), write("m.csv", "sample,patient,sex\nU-1,w1,M\n"))[
        "U-1"
    ]
    assert result.call == "no_call" and "female" in result.flags[0].message.lower()


def test_amending_the_id_takes_that_patients_details_and_decides_again(write):
    save(write("v.csv", LATER), write("f.csv", "sample,patient,name,sex,born\nV-1,W1,Her Name,F,1980-01-02\n"))
    release([1])
    (entry,) = queries.entries([amended(1, Patient("w1"))])
    patient = entry.result.info.patient
    assert (patient.name, patient.sex, entry.result.call) == ("Her Name", "female", "no_call")
    assert "Positive" in entry.signoff.changes and "No call" in entry.signoff.changes
