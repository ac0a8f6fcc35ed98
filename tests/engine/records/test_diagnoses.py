"""Diagnoses on stored results, and the record as a cohort."""

import shutil
import sqlite3

import pandas as pd
import pytest

from engine.core.errors import InputError
from engine.core.jobs import UNWATCHED
from engine.domain.context import Context
from engine.domain.letterhead import Letterhead
from engine.domain.patient import Patient
from engine.domain.sample_info import Diagnosis
from engine.domain.settings import Settings
from engine.records import changes, diagnoses, queries, store
from engine.records.cohorts import follow_up, history_pool
from engine.records.diagnoses import Outcome
from engine.records.erasure import erase_patient
from engine.records.saving import save_batch
from engine.workflow.assays import assay_named
from engine.workflow.diagnosis_sheet import read_diagnoses
from engine.workflow.examples import example_files
from engine.workflow.models.library import find_model
from tests.helpers import amended, as_own, batch, codes, plate, release

CANCER, BENIGN = Outcome(Diagnosis.CANCER, "T1"), Outcome(Diagnosis.BENIGN)
COUNTS = "Genus,U1,U2\nPorphyromonas,1000,0\nSphingomonas,100,1000\nEscherichia,2900,3000\n"


def save(*paths, **options):
    return save_batch(batch(*paths, **options), Letterhead()).entries


@pytest.fixture
def saved(write):
    return save(write("t.csv", COUNTS), write("s.csv", "sample,patient,sex,age\nU1,A,M,70\nU2,B,M,70\n"))


def current():
    return {found.sample: found.diagnosis for found in queries.search(queries.Search())}


def matched(write, sheet, assay=""):
    return diagnoses.match_sheet(read_diagnoses(write("d.csv", sheet), Settings()), assay)


def test_a_diagnosis_is_audited_and_outlives_a_new_version(saved, write, tmp_path):
    diagnoses.enter({1: BENIGN}, "Operator 2")
    diagnoses.enter({1: CANCER}, "Operator 3")
    save(tmp_path / "t.csv", write("s.csv", "sample,patient,sex,age,diagnosis\nU1,A,M,71,benign\nU2,B,M,70,benign\n"))
    assert current() == {"U1": "cancer", "U2": "benign"}
    assert [(row[1], row[4], row[6]) for row in queries.audit_trail([1]).rows if "Diagnosis" in row[1]] == [
        ("Diagnosis changed", "Operator 3", "Cancer, stage T1 (was: Benign); typed"),
        ("Diagnosis entered", "Operator 2", "Benign; typed"),
    ]


def test_a_diagnosis_does_not_follow_a_result_to_another_patient(saved):
    diagnoses.enter({1: CANCER}, "Operator 2")
    release([1], Letterhead())
    release([amended(1, Patient("Z"))], Letterhead())
    assert current()["U1"] == ""


@pytest.mark.parametrize(
    ("sheet", "entered", "fate"),
    [
        ("sample,diagnosis\nu1,benign\n", {1: BENIGN}, "New"),
        ("MRN,Final diagnosis\nB,benign\n", {2: BENIGN}, "New"),
        ("sample,patient,diagnosis\nU1,B,cancer\n", {}, "another patient"),
        ("patient,diagnosis\nU1,cancer\n", {}, "no stored result"),
        ("sample,sex,diagnosis\nU1,F,cancer\n", {}, "another patient"),
        ("sample,diagnosis\nU1,Prostate cancer\n", {}, "another cancer"),
        ("sample,Diagnosis,Final diagnosis\nU1,Haematuria,benign\n", {1: BENIGN}, "New"),
        ("sample,diagnosis\nU1,atypia\n", {}, "neither cancer nor benign"),
        ("sample,diagnosis\nU9,cancer\n", {}, "no stored result"),
        ("sample,diagnosis\nU1,cancer\nu1,benign\n", {}, "another diagnosis"),
    ],
)
def test_a_sheet_is_matched_only_where_it_can_mean_one_specimen(sheet, entered, fate, saved, write):
    found = matched(write, sheet)
    assert found.outcomes == entered and fate in found.lines[0][2]


def test_a_reused_sample_id_needs_the_patient(saved, write):
    save(write("u.csv", COUNTS.replace("2900", "2901")), write("s.csv", "sample,patient\nU1,C\nU2,D\n"))
    assert "2 stored samples fit" in matched(write, "sample,diagnosis\nU1,benign\n").lines[0][2]
    assert matched(write, "sample,patient,diagnosis\nU1,C,benign\n").outcomes == {3: BENIGN}


def test_a_prostate_diagnosis_is_not_a_bladder_one(saved, write):
    save(write("p.csv", plate(sample="U1")), write("s.csv", "sample,patient\nU1,A\n"))
    assert "bladder and prostate" in matched(write, "sample,diagnosis\nU1,benign\n").lines[0][2]
    assert matched(write, "sample,diagnosis\nU1,benign\n", "qpcr").outcomes == {3: BENIGN}


@pytest.mark.parametrize(
    ("assay", "model"), [("qpcr", "prostate-demo"), ("urobiome", "wci-genus"), ("cfdna", "cfdna-demo")]
)
def test_stored_samples_score_as_their_files_did(assay, model, tmp_path):
    folder = tmp_path / "own"
    folder.mkdir()
    for path in example_files(assay):
        (folder / path.name.replace("DEMO-", "")).write_text(path.read_text().replace("DEMO-", ""))
    entries = save(folder)
    shutil.rmtree(folder)
    diagnoses.enter({entry.signoff.record: BENIGN for entry in entries}, "Operator 2")
    cohort = history_pool(assay_named(assay), Context())
    again = {r.sample: r for r in cohort.score(cohort.group(cohort.samples), find_model(model), UNWATCHED)}
    for before in (entry.result for entry in entries):
        after = again[before.sample]
        assert (after.call, after.score, after.features) == (before.call, pytest.approx(before.score), before.features)


def test_a_stored_sample_keeps_its_plates_failed_control_and_no_other_patient(write, home):
    (entry,) = save(write("p.csv", plate(extra=[("NTC", "PCA3", 31)])))
    diagnoses.enter({1: CANCER}, "Operator 2")
    cohort = history_pool(assay_named("qpcr"), Context())
    (again,) = cohort.score(cohort.group(cohort.samples), find_model("prostate-demo"), UNWATCHED)
    assert "control_failed" in codes(again) & codes(entry.result)


def test_of_a_whole_genome_only_the_marker_windows_and_its_mean_are_kept(tmp_path, monkeypatch):
    monkeypatch.setattr("engine.assays.cfdna.samples.GENOME_WIDE", 2000)
    monkeypatch.setattr("engine.assays.cfdna.stored._WINDOWS_KEPT_WHOLE", 2000)
    folder = as_own([path for path in example_files("cfdna") if path.name == "DEMO-C01_CpG.bedGraph"], tmp_path / "own")
    path = next(folder.iterdir()).rename(folder / "C01_CpG.bedGraph")
    with path.open("a") as stream:
        stream.writelines(f"chr22\t{300 * n}\t{300 * n + 1}\t100\t60\t0\n" for n in range(3000))
    (entry,) = save(path)
    diagnoses.enter({1: CANCER}, "Operator 2")
    cohort = history_pool(assay_named("cfdna"), Context())
    levels = pd.read_csv(path, sep="\t", skiprows=1, header=None).pipe(lambda rows: rows[4] / (rows[4] + rows[5]))
    assert cohort.samples[0].windows.keys.length == 400
    assert cohort.samples[0].global_methylation(entry.result.info, ()) == pytest.approx(levels.mean())


def test_a_retracted_result_leaves_the_cohort_and_erasure_reaches_all_of_it(saved, home):
    diagnoses.enter({1: CANCER, 2: BENIGN}, "Operator 2")
    changes.retract(2, "Director", "Wrong tube")
    assert [sample.id for sample in history_pool(assay_named("urobiome"), Context()).samples] == ["U1"]
    erase_patient(1, "Director")
    with sqlite3.connect(home / store.FILE_NAME) as record:
        left = [record.execute(f"SELECT result FROM {name}").fetchall() for name in ("measurements", "diagnoses")]
    assert left == [[(2,)], [(2,)]] and b"stage T1" not in (home / store.FILE_NAME).read_bytes()
    with pytest.raises(InputError, match="History has no"):
        history_pool(assay_named("urobiome"), Context())


def test_a_card_says_how_its_model_has_done_and_what_is_still_needed(saved):
    diagnoses.enter({1: CANCER, 2: CANCER}, "Operator 2")
    facts = dict(follow_up(assay_named("urobiome"), [find_model("wci-genus")])["wci-genus"])
    assert facts["Sensitivity since it was made"].startswith("1 of 2 patients: 50.0%")
    assert facts["To verify it"].startswith("Needs 8 more cancer and 20 more benign.")


def test_a_corrected_sample_sheet_corrects_its_diagnoses(write):
    counts = write("t.csv", COUNTS)
    save(counts, write("s.csv", "sample,name,diagnosis\nU1,Patient A,cancer\nU2,Patient B,benign\n"))
    diagnoses.enter({1: CANCER}, "Operator 2")
    save(counts, write("s.csv", "sample,name,diagnosis\nU1,Patient B,benign\nU2,Patient A,cancer\n"))
    assert current() == {"U1": "benign", "U2": "cancer"}


def test_a_sheets_diagnosis_is_not_given_to_two_cancers(write):
    sheet = write("s.csv", "sample,diagnosis\nU1,cancer\nU2,bladder cancer\n")
    save(write("t.csv", COUNTS), write("a.csv", plate(sample="U1")), write("b.csv", plate(sample="U2")), sheet)
    assert [(f.sample, f.assay) for f in queries.search(queries.Search()) if f.diagnosis] == [("U2", "urobiome")]


def test_erasure_finds_a_patient_in_any_letter_case_and_spares_a_namesake(write):
    save(write("t.csv", COUNTS), write("s.csv", "sample,patient\nU1,ab1\nU2,AB1\n"))
    save(write("u.csv", COUNTS.replace("U", "V")), write("z.csv", "Sample,Patient\nV1,Same Name\nV2,Same Name\n"))
    assert (erase_patient(1, "Director"), erase_patient(3, "Director")) == ("2 results erased.", "1 result erased.")
    assert list(current()) == ["V2"]
