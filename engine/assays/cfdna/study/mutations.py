"""The ensemble beside a mutation test, in the test set."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy.stats import spearmanr

from engine.assays.cfdna.sheet_fields import mutation_of, mutation_word, stated
from engine.assays.cfdna.study.members import Lacking, once_each
from engine.charts import build
from engine.charts.palette import SERIES
from engine.charts.shapes import Axis, Bars, Chart, Note
from engine.core.errors import counted
from engine.domain.document import Section, Table, Value, shown
from engine.domain.performance import decision_chart
from engine.domain.result import Result
from engine.domain.sample_info import Diagnosis

_FEWEST_COUNTED = 5
_MOST_MUTATIONS = 5  # higher counts share a row of the chart


def _has_cancer(result: Result) -> bool:
    return result.info.diagnosis is Diagnosis.CANCER


def _diagnosed(results: Sequence[Result]) -> list[Result]:
    return [result for result in results if result.info.diagnosis in (Diagnosis.CANCER, Diagnosis.BENIGN)]


def _count_label(count: int) -> str:
    return f"{count} or more" if count == _MOST_MUTATIONS else counted(count, "mutation")


def score_by_count(results: Sequence[Result], about: str) -> Section:
    # Cancers only: with the benign samples' zeros, any test that found cancer would seem to follow the count.
    known = once_each([r for r in results if _has_cancer(r) and stated(r.info, "mutation_count") is not None])
    counts = np.array([stated(result.info, "mutation_count") for result in known], dtype=float)
    scores = np.array([result.score for result in known], dtype=float)
    if len(known) < _FEWEST_COUNTED or not np.ptp(counts) or not np.ptp(scores):
        raise Lacking(
            f"Needs {_FEWEST_COUNTED} scored cancer patients with set = test, who differ in score and in their "
            "number of mutations (column mutation count)."
        )
    rho, p = map(float, spearmanr(counts, scores))
    capped = np.minimum(counts, _MOST_MUTATIONS)
    groups = {_count_label(int(count)): scores[capped == count] for count in np.unique(capped)}
    chart = build.box_chart(
        "Score by number of mutations", "Score", groups, "The dashed line is the cut-off.", results[0].reference.cutoff
    )
    rows: list[tuple[Value, ...]] = [(name, len(own), float(np.median(own))) for name, own in groups.items()]
    return Section(
        "Score and mutation count",
        f"The {len(known)} cancer patients of the test set with a count. {about}",
        [("Spearman correlation", f"{shown(rho)}, p = {shown(p)}")],
        [replace(chart, wide=True)],
        [Table("Score by mutation count", ("Mutations", "Patients", "Median score"), rows, shown=0)],
    )


def sample_by_sample(results: Sequence[Result], about: str) -> Section:
    ordered = sorted(
        _diagnosed(results),
        key=lambda r: (not _has_cancer(r), (True, False, None).index(mutation_of(r.info)), -(r.score or 0)),
    )
    if all(mutation_of(result.info) is None for result in ordered):
        raise Lacking("Needs a diagnosis and a mutation result (column mutation) for scored samples with set = test.")
    states = [(_has_cancer(result), mutation_of(result.info), result.call.is_positive) for result in ordered]
    y = build.row_axis(["Diagnosis", "Mutation", "Ensemble"])
    kinds = (
        (True, "cancer", "Cancer, or positive"),
        (False, "benign", "Benign, or negative"),
        (None, "grid", "Not tested"),
    )
    bars = []
    for state, tone, label in kinds:
        tiles = tuple(
            (at + 0.08, at + 0.92, height - 0.42, height + 0.42)
            for at, own in enumerate(states)
            for (height, _), found in zip(y.ticks, own, strict=True)
            if found is state
        )
        bars += [Bars(tiles, tone, label)] if tiles else []
    caption = "A column a sample, by diagnosis, mutation and falling score."
    chart = Chart(
        "Diagnosis, mutation and call",
        Axis("", 0, len(ordered)),
        y,
        tuple(bars),
        caption=caption,
        height=110,
        wide=True,
    )
    missed = [called for cancer, mutation, called in states if cancer and mutation is False]
    facts = [("Cancers with no mutation found", f"{len(missed)}, of which the ensemble calls {sum(missed)} positive")]
    rows: list[tuple[Value, ...]] = [
        (r.sample, r.info.diagnosis_word, mutation_word(r.info) or "not tested", r.score, r.call.word) for r in ordered
    ]
    return Section(
        "The test set, sample by sample",
        f"The {len(ordered)} scored samples with a diagnosis. {about}",
        facts if missed else [],
        [chart],
        [Table("Sample by sample", ("Sample", "Diagnosis", "Mutation", "Score", "Call"), rows, shown=0)],
    )


def _accuracy_chart(shares: Mapping[str, tuple[float, float]]) -> Chart:
    """Sensitivity and specificity, with a bar for each way of calling."""
    y, step = build.row_axis(["Sensitivity", "Specificity"]), 0.75 / len(shares)
    bars, notes = [], []
    for at, ((name, own), tone) in enumerate(zip(shares.items(), SERIES, strict=False)):
        places = [(share, height + 0.375 - (at + 0.5) * step) for share, (height, _) in zip(own, y.ticks, strict=True)]
        bars.append(Bars(tuple((0, share, mid - 0.4 * step, mid + 0.4 * step) for share, mid in places), tone, name))
        notes += [Note(share + 0.015, mid, f"{share:.0%}", "start") for share, mid in places]
    x = Axis("", 0, 1.12, build.PERCENT_TICKS)
    return Chart("Sensitivity and specificity", x, y, tuple(bars), notes=tuple(notes))


def decision_curves(results: Sequence[Result], about: str) -> Section:
    tested = [result for result in _diagnosed(results) if mutation_of(result.info) is not None]
    cancer = np.array([_has_cancer(result) for result in tested], dtype=bool)
    if cancer.all() or not cancer.any():
        raise Lacking("Needs a mutation result (column mutation) for scored samples of both diagnoses with set = test.")
    ensemble, mutation = np.array(
        [(result.call.is_positive, mutation_of(result.info)) for result in tested], dtype=bool
    ).T
    calls = {"Ensemble": ensemble, "Mutation": mutation, "Either": ensemble | mutation}
    shares = {name: (float(called[cancer].mean()), float(1 - called[~cancer].mean())) for name, called in calls.items()}
    rows: list[tuple[Value, ...]] = [(name, *own) for name, own in shares.items()]
    return Section(
        "Decision curves",
        f"The {len(tested)} samples of the test set with a mutation result. {about}",
        charts=[_accuracy_chart(shares), decision_chart(cancer, calls)],
        tables=[Table("Ensemble and mutation", ("Positive by", "Sensitivity", "Specificity"), rows)],
    )
