"""The review of a month's work, or of any other dates."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import groupby

from engine.charts import build
from engine.charts.shapes import Chart, Points
from engine.core.errors import InputError, counted, listed
from engine.domain.assay import Analysed
from engine.domain.control_limits import ControlRun, lot_key
from engine.domain.document import Document, Section, Table, Value
from engine.domain.finding import Status
from engine.domain.observation import Observation, Period
from engine.domain.result import Call
from engine.stats.intervals import wilson_brown
from engine.workflow.quality.control_chart import levey_jennings
from engine.workflow.quality.drift import BASELINE, WINDOW, drift_at

_STATES = (Status.PASSED, Status.WARNING, Status.FAILED, Status.NO_LIMITS, Status.NOT_ASSESSED)


def periodic_review(periods: Mapping[str, Period], dates: str, is_example: bool) -> Analysed:
    """`periods` are by test's title."""
    sections, figures = [], {}
    for title, period in periods.items():
        if period.observations:
            drifts = {model: _drifts(period, model, own) for model, own in _by_model(period).items()}
            sections.append(_work(title, period))
            sections += [_scores(model, own, period, drifts[model]) for model, own in _by_model(period).items()]
            sections += _positives(period)
            calls = Counter(each.call.value for each in period.observations)
            broken = sorted({each.run or 0 for each in period.positives if each.control.reason})
            figures[title] = {"calls": calls, "runs_that_broke_a_rule": broken, "runs_with_drift": drifts}
    if not sections:
        raise InputError(f"The record has no result from {dates}. Choose other dates.")
    notes = list(dict.fromkeys(note for period in periods.values() for note in period.notes))
    table = Table("Actions and sign-offs", ("When", "What", "Who", "Detail"), notes, shown=200)
    sections.append(Section("Corrective actions and sign-off", "" if notes else "None is recorded.", tables=[table]))
    return Analysed(Document("Quality review", dates, sections, is_example, signed=True), {"tests": figures}, {})


def _share(count: int, total: int) -> str:
    return f"{count:,} of {total:,}: {wilson_brown(count, total).percent}"


def _tally(title: str, states: Sequence[tuple[str, str]]) -> Table:
    counts = Counter(states)
    rows: list[tuple[Value, ...]] = [
        (name, *(counts[name, state] for state in _STATES)) for name in dict.fromkeys(name for name, _ in states)
    ]
    return Table(title, ("Kind", *(state.value for state in _STATES)), rows)


def _work(title: str, period: Period) -> Section:
    own = period.observations
    calls = Counter(each.call for each in own)
    facts = [
        ("Work", f"{counted(len(own), 'result')} in {counted(len({each.run for each in own}), 'run')}"),
        ("Invalid (95% CI)", _share(calls[Call.INVALID], len(own))),
        ("No call (95% CI)", _share(calls[Call.NO_CALL], len(own))),
    ]
    controls = _tally(f"Controls, {title}", [(each.kind, each.status) for each in period.controls])
    return Section(
        title, facts=facts, tables=[controls, _tally(f"Checks, {title}", [c for each in own for c in each.checks])]
    )


def _by_model(period: Period) -> dict[str, list[Observation]]:
    scored = defaultdict(list)
    for each in period.observations:
        if each.score is not None:
            scored[each.model].append(each)
    return scored


def _drifts(period: Period, model: str, own: Sequence[Observation]) -> list[int]:
    """The runs after which the scores had drifted."""
    earlier = period.earlier.get(model, ())
    scores = [*earlier, *(each.score or 0 for each in own)]
    counts = {each.run: count for count, each in enumerate(own, start=len(earlier) + 1)}
    return [run for run, count in counts.items() if drift_at(scores, count)]


def _scores(model: str, own: Sequence[Observation], period: Period, drifts: Sequence[int]) -> Section:
    scores = [each.score or 0 for each in own]
    everything = [*period.earlier.get(model, ()), *scores]
    first = statistics.median(everything[:BASELINE])
    positive = Call.DEMO_POSITIVE if own[0].call in (Call.DEMO_POSITIVE, Call.DEMO_NEGATIVE) else Call.POSITIVE
    steady = "None" if len(everything) >= BASELINE + WINDOW else f"Not judged before {BASELINE + WINDOW} patients"
    facts = [
        (f"{positive.word} (95% CI)", _share(sum(each.call.is_positive for each in own), len(own))),
        ("Median score", f"{statistics.median(scores):.3g}; of the model's first patients, {first:.3g}"),
        ("Drift", f"In {counted(len(drifts), 'run')}, from run {drifts[0]}" if drifts else steady),
    ]
    if benign := period.references.get(model):
        facts.insert(2, ("Its cancer-free references", f"Median score {statistics.median(benign):.3g}"))
    medians = {run: statistics.median(e.score or 0 for e in each) for run, each in groupby(own, lambda e: e.run)}
    x, y = build.number_axis("Run", medians), build.number_axis("Median score", [first, *medians.values()])
    points = [
        Points(tuple(runs), tuple(medians[run] for run in runs), tone, words)
        for runs, tone, words in ((sorted(set(medians) - set(drifts)), "accent", ""), (drifts, "cancer", "Drift"))
        if runs
    ]
    lines = (build.level(first, x, "First patients"),)
    return Section(
        model, facts=facts, charts=[Chart("Each run's median", x, y, lines=lines, points=tuple(points), wide=True)]
    )


def _positives(period: Period) -> list[Section]:
    lots: dict[str, dict[str, list[ControlRun]]] = defaultdict(lambda: defaultdict(list))
    broken: dict[str, list[tuple[Value, ...]]] = defaultdict(list)
    for each in period.positives:
        control, lot = each.control, lot_key(each.control.lot)
        lots[lot][control.target].append(control)
        if control.reason:
            rule = f"{control.verdict.capitalize()}: {control.reason}"
            broken[lot].append((each.day, each.run, control.target, control.ct, rule, listed(each.samples, 14)))
    return [
        Section(
            f"Positive controls, lot {next(iter(targets.values()))[0].lot or 'not named'}",
            charts=[levey_jennings(target, own, own[-1].limits, len(own)) for target, own in targets.items()],
            tables=[
                Table(
                    f"Broken rules, {lot or 'no lot'}",
                    ("Day", "Run", "Target", "Ct", "Rule", "Samples"),
                    broken[lot],
                    shown=200,
                )
            ],
        )
        for lot, targets in lots.items()
    ]
