"""Samples that the sheet does not list, and what the technician says of them."""

from dataclasses import replace

import pytest

from engine.core.errors import InputError
from engine.domain.sample_info import info_from
from engine.workflow.assays import assay_named
from engine.workflow.intake import expand
from engine.workflow.near_ids import near_matches
from engine.workflow.typed_details import DetailsForm
from tests.helpers import codes, opened

COUNTS = "Genus,X101,102\nPorphyromonas,1000,1000\nSphingomonas,100,100\nEscherichia,2900,2900\n"
SHEET = "sample,patient,sex,age\n101,A,M,70\n102,B,M,seventy\n"


@pytest.fixture
def batch(write):
    return opened(write("t.csv", COUNTS), write("s.csv", SHEET))


def result(batch, sample):
    return next(each for each in batch.score().results if each.sample == sample)


def form(batch, sample):
    return DetailsForm(batch.score().identities["urobiome", sample], assay_named("urobiome"), "")


def type_in(batch, sample, answers):
    batch.correct([form(batch, sample).correction(form(batch, sample).fields | answers)])


@pytest.mark.parametrize(
    ("sample", "entries", "offered"),
    [
        ("X101", ["101", "102"], "101"),
        ("01O", ["010", "011"], "010"),
        ("7", ["007"], "007"),
        ("U.7", ["U-007"], "U-007"),
        ("U7_S12_L001", ["U7"], "U7"),
        ("101", ["102", "110", "1011"], None),
        ("1-12", ["11-2"], None),
        ("7", ["07", "007"], None),
    ],
)
def test_near_matches(sample, entries, offered):
    assert near_matches([sample], {name: info_from({"sample": name}) for name in entries}).get(sample) == offered


def test_one_entry_is_not_offered_to_two_samples():
    assert near_matches(["X7", "07"], {"7": info_from({"sample": "7"})}) == {}


def test_an_unlisted_sample_has_no_call_until_it_is_matched(batch):
    (identity,) = batch.score().unlisted
    assert (codes(result(batch, "X101")), identity.near_match) == ({"not_in_sheet"}, "101")
    batch.correct([replace(identity.said, entry="101")])
    matched = result(batch, "X101")
    assert (matched.call, matched.info.patient.id, batch.score().notes) == ("positive", "A", ())
    assert matched.adjustments == ("Matched by hand to “101” in the sample sheet",)


def test_a_bad_cell_is_shown_as_written_and_must_be_mended(batch):
    assert form(batch, "102").fields["Age"] == "seventy"
    with pytest.raises(InputError, match="not an age"):
        type_in(batch, "102", {})
    type_in(batch, "102", {"Age": "70"})
    assert (result(batch, "102").call, result(batch, "102").info.patient.id) == ("positive", "B")


@pytest.mark.parametrize(
    ("answers", "cause"),
    [
        ({}, "ID or name"),
        ({"Patient ID": "N/A"}, "not an ID"),
        ({"Patient ID": "C", "Birth date": "03/04/1950"}, "ambiguous"),
        ({"Patient ID": "C", "Birth date": "1990-01-01", "Age": "70"}, "makes it"),
    ],
)
def test_typed_details_are_checked(answers, cause, batch):
    with pytest.raises(InputError, match=cause):
        type_in(batch, "X101", answers)


def test_typed_details_decide_the_call(batch):
    type_in(batch, "X101", {"Patient ID": "C", "Sex": "F", "Age": "70"})
    assert codes(result(batch, "X101")) == {"outside_population"}
    type_in(batch, "X101", {"Sex": "M"})
    assert (result(batch, "X101").call, result(batch, "X101").info.patient.id) == ("positive", "C")


def test_typed_details_never_follow_the_id_into_another_file(batch, write):
    type_in(batch, "X101", {"Patient ID": "C", "Sex": "M", "Age": "70"})
    batch.remove([next(iter(batch.files.values())).dropped])
    batch.read(expand([write("tuesday.csv", COUNTS.replace("1000", "1001"))]))
    assert (result(batch, "X101").call, result(batch, "X101").info.patient.id) == ("no_call", "")


def test_a_later_sheet_that_names_another_patient_is_not_overruled(batch, write):
    type_in(batch, "X101", {"Patient ID": "C", "Sex": "M", "Age": "70"})
    batch.read(expand([write("late.csv", "sample,patient\nX101,D\n")]))
    assert (codes(result(batch, "X101")), result(batch, "X101").info.patient.id) == ({"details_in_doubt"}, "")


def test_a_diagnosis_stays_behind_when_another_patient_is_typed(write):
    batch = opened(write("t.csv", COUNTS), write("s.csv", "sample,patient,diagnosis\n102,B,cancer\n"))
    type_in(batch, "102", {"Patient ID": "C"})
    assert result(batch, "102").info.diagnosis == ""
