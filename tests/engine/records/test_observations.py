"""Which stored results the quality studies count."""

import numpy as np
import pytest

from engine.domain.letterhead import Letterhead
from engine.domain.patient import Patient, Sex
from engine.records import amending, observations
from engine.records.saving import save_batch
from engine.workflow.examples import example_references
from engine.workflow.quality.precision import precision_study
from tests.helpers import adopted, amended, as_own, batch, calibrated, plate, release, table

TARGETS = ("Sample", "ACTB", "18S", "PCA3", "TMPRSS2:ERG")


def save(*paths, model=None, **options):
    return save_batch(batch(*paths, model=model or adopted("prostate-demo"), **options), Letterhead())


def calls(since="2000-01-01", until="2999-01-01"):
    return [each.call for each in observations.period("qpcr", since, until).observations]


@pytest.fixture
def own_model(tmp_path):
    return calibrated(as_own(example_references("qpcr"), tmp_path / "references")).model


def test_a_failure_still_counts_after_its_retest(write):
    first, second = write("a.csv", plate({"ACTB": 40})), write("b.csv", plate())
    save(first)
    (question,) = batch(first, second).problems
    save(first, second, answers={question.key: next(key for key, name in question.choices.items() if name == "b.csv")})
    assert len(calls()) == 2 and calls()[0] == "invalid" != calls()[1]


def test_an_amended_result_counts_once_and_in_the_month_that_it_was_scored(write, monkeypatch):
    save(write("a.csv", plate()), write("s.csv", "sample,patient,sex,age\nP1,H1,M,70\n"))
    release([1])
    monkeypatch.setattr(amending, "now", lambda: "2900-03-01T10:00:00+00:00")
    amendment = amended(1, Patient("H2", sex=Sex.MALE, age=70))
    assert len(calls()) == 1
    release([amendment])
    assert (len(calls(until="2899-12-31")), len(calls(since="2900-01-01"))) == (1, 0)


def test_an_invalid_or_unscored_aliquot_leaves_the_precision_of_the_others(write, own_model):
    def run(number, *aliquots):
        rows = [(f"S{number}-{at}", *cts) for at, cts in enumerate(aliquots)]
        sheet = [("sample", "patient", "sex", "age", "psa"), *((row[0], "POOL-1", "M", 65, 6) for row in rows)]
        save(write(f"{number}.csv", table([TARGETS, *rows])), write(f"s{number}.csv", table(sheet)), model=own_model)

    for number in range(4):
        run(number, (24, 16, 30.9, 34), (24, 16, 31.1, 34))
    run(4, (37.4, 16, 31, 34), (24, 16, 31, ""))
    found = precision_study(*observations.of_materials("qpcr", "POOL"), False).figures["materials"]["POOL-1"]
    assert found["PCA3"].within_lab.value == pytest.approx(0.2 / np.sqrt(2))


def test_starting_to_give_psa_is_no_drift(write, own_model):
    random = np.random.default_rng(1)

    def run(number, count, psa):
        rows = [(f"S{number}-{at}", 24, 16, *random.normal((32, 36), 1.5).round(2)) for at in range(count)]
        sheet = [("sample", "sex", "age", "psa"), *((row[0], "M", 58, psa) for row in rows)]
        return save(
            write(f"{number}.csv", table([TARGETS, *rows])), write(f"s{number}.csv", table(sheet)), model=own_model
        )

    run(0, 130, "")
    assert not [note for note in run(1, 90, 3).notes if "patients score" in note]
