import pytest

from engine.core.errors import InputError
from engine.domain.context import Context
from engine.workflow.evaluation.validate import validate
from engine.workflow.examples import example_cohort
from engine.workflow.models.library import find_model
from tests.helpers import pool, score, table

# Reads of Porphyromonas beside 1,000 of Sphingomonas: the index is positive from 676 on.
CANCER = [500, 600, *range(800, 1800, 100)]
BENIGN = [*range(100, 550, 50), 650, 700, 900]


@pytest.fixture
def cohort(write):
    ids = [f"S{n}" for n in range(24)]
    counts = table(
        [
            ("Genus", *ids, "T1", "T2"),
            ("Porphyromonas", *CANCER, *BENIGN, 5, 900),
            ("Sphingomonas", *[1000] * 24, 5, 900),
            ("Escherichia", *(2000 - reads for reads in CANCER + BENIGN), 0, 1100),
        ]
    )
    people = [(name, "cancer" if n < 12 else "Healthy", "M", 60 + n % 12) for n, name in enumerate(ids)]
    return write("t.csv", counts), write(
        "s.csv",
        table(
            [
                ("sample", "diagnosis", "sex", "age"),
                *people,
                ("T1", "cancer", "M", 70),
                ("T2", "benign", "F", 70),
            ]
        ),
    )


def run(paths, model="wci-genus"):
    return validate(pool(*paths), find_model(model) if isinstance(model, str) else model, Context())


def test_figures_by_counting(cohort):
    validation = run(cohort)
    pairs = sum((a > b) + (a == b) / 2 for a in CANCER for b in BENIGN)
    assert validation.performance.auc.value == pytest.approx(pairs / 144)
    assert validation.performance.two_by_two.rows[:2] == [
        ("Called positive", 10, 2, 12),
        ("Called negative", 2, 10, 12),
    ]
    assert {(r.call, r.info.diagnosis) for r in validation.unscored} == {("invalid", "cancer"), ("no_call", "benign")}


def test_adopting_makes_a_local_model_with_this_cohort_as_context_and_marks_a_moved_cutoff(cohort):
    validation = run(cohort)
    kept, moved = validation.adopted(), validation.at(-0.02).adopted()
    assert (kept.card.evidence, len(kept.card.reference.cancer), kept.card.reference.reconstructed) == (
        "local",
        12,
        False,
    )
    assert "fixed before" in kept.card.reference.cutoff_origin and "optimistic" in moved.card.reference.cutoff_origin
    assert (score(cohort[0], model=kept)["S1"].call, score(cohort[0], model=moved)["S1"].call) == (
        "negative",
        "positive",
    )
    assert find_model("wci-genus").card.evidence == "published"


def test_no_better_than_chance_is_reported_but_not_adopted(cohort, write):
    sheet = write(
        "s.csv", table([("sample", "diagnosis"), *((f"S{n}", ("cancer", "benign")[n % 2]) for n in range(24))])
    )
    validation = run([cohort[0], sheet])
    assert "no better than chance" in validation.document().sections[0].text
    with pytest.raises(InputError, match="chance"):
        validation.adopted()


def test_samples_that_chose_the_cutoff_cannot_validate_it_even_in_another_file(cohort, write):
    saved_again = write("copy.tsv", cohort[0].read_text().replace(",", "\t")), cohort[1]
    with pytest.raises(InputError, match="fitted to this sample"):
        run(saved_again, run(cohort).at(-0.02).adopted())


def test_a_cutoff_that_gives_everyone_one_call_is_not_adopted(cohort):
    with pytest.raises(InputError, match="At this cut-off"):
        run(cohort).at(50).adopted()
    with pytest.raises(InputError, match="must be a number"):
        run(cohort).at(float("nan"))


def test_adopting_on_synthetic_samples_stays_simulated():
    assert run(example_cohort("urobiome")).adopted().card.evidence == "simulated"


def test_parts_that_were_not_validated_never_speak_as_local():
    bins, _, windows = example_cohort("cfdna")
    adopted = run(example_cohort("cfdna"), "cfdna-demo").adopted()
    assert list(adopted.card.references) == ["whole"]
    assert (
        {result.call for result in score(bins, model=adopted).values()}
        == {"invalid"}
        != {result.call for result in score(bins, windows, model=adopted).values()}
    )


def test_a_model_of_another_test_is_refused(cohort):
    with pytest.raises(InputError, match="another test"):
        run(cohort, "prostate-demo")


def test_inconclusive_samples_stay_in_the_figures_and_are_counted(cohort):
    # Counting noise is about ±67 reads at 676, so those with 650 and 700 get no call on their own.
    assert [score(cohort[0])[name].call for name in ("S21", "S22")] == ["no_call"] * 2
    validation = run(cohort)
    assert len(validation.performance.scores) == 24
    assert dict(validation.document().sections[0].facts)["Inconclusive at this cut-off"].startswith(
        "2 samples: 0 cancer"
    )
