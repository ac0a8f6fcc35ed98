"""Results over time: the controls' Levey-Jennings charts, and one patient's scores."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from engine.charts import build
from engine.charts.shapes import Axis, Chart, Line, Points, Shape
from engine.records.store import transaction
from engine.reports.content import Entry, Section, State, Table, Value, minute
from engine.stats.westgard import WARNING, baseline_runs, broken_rules

_SHOWN_RUNS = 60
_MARKS: tuple[tuple[str, str, Shape], ...] = (
    ("accent", "", "circle"),
    ("amber", "Warning", "ring"),
    ("cancer", "Rejected", "diamond"),
)


def control_lots() -> list[str]:
    """The latest first."""
    with transaction() as store:
        return [row[0] for row in store.execute("SELECT lot FROM controls GROUP BY lot ORDER BY max(id) DESC")]


def control_section(lot: str) -> Section:
    runs: dict[str, list[tuple[str, float]]] = defaultdict(list)
    with transaction() as store:
        for row in store.execute("SELECT target, at, ct FROM controls WHERE lot = ? ORDER BY id", (lot,)):
            runs[row["target"]].append((row["at"], row["ct"]))
    charts = []
    broken: list[tuple[Value, ...]] = []
    for target, points in sorted(runs.items()):
        cts = [ct for _, ct in points]
        rules = broken_rules(cts)
        charts.append(levey_jennings(target, cts, rules))
        broken += [
            (minute(at), target, run, ct, ", ".join(names))
            for run, ((at, ct), names) in enumerate(zip(points, rules, strict=True), 1)
            if names
        ]
    text = (
        "The positive control's mean Ct in each saved run. "
        f"Rule {WARNING} warns; any other rejects the run, which is the reviewer's to act on."
    )
    table = Table(
        "Westgard rules broken",
        ("When", "Target", "Run", "Ct", "Rules"),
        sorted(broken, key=lambda row: str(row[0]), reverse=True),
    )
    return Section(f"Lot {lot}" if lot else "No lot named", text, charts=charts, tables=[table])


def levey_jennings(target: str, cts: Sequence[float], rules: Sequence[Sequence[str]]) -> Chart:
    runs = list(range(1, len(cts) + 1))[-_SHOWN_RUNS:]
    x = Axis("Run", runs[0] - 0.5, runs[-1] + 0.5, tuple((run, str(run)) for run in runs[:: 1 + len(runs) // 10]))
    baseline = cts[: baseline_runs(len(cts))]
    mean, spread = (float(np.mean(baseline)), float(np.std(baseline, ddof=1))) if baseline else (0, 0)
    limits = (
        [(0, "muted", "Mean"), (2, "amber", "2 SD"), (-2, "amber", ""), (3, "cancer", "3 SD"), (-3, "cancer", "")]
        if baseline
        else []
    )
    lines = [
        Line((x.low, x.high), (mean + z * spread,) * 2, tone, label, dashed=bool(z), width=1)
        for z, tone, label in limits
    ]
    lines.append(Line(tuple(runs), tuple(cts[-_SHOWN_RUNS:]), "accent", width=1))
    kinds = {
        run: "accent" if not rules[run - 1] else "amber" if list(rules[run - 1]) == [WARNING] else "cancer"
        for run in runs
    }
    points = tuple(
        Points(
            tuple(own),
            tuple(cts[run - 1] for run in own),
            tone,
            label,
            9 if label else 6,
            shape,
        )
        for tone, label, shape in _MARKS
        if (own := [run for run in runs if kinds[run] == tone])
    )
    caption = (
        f"Mean {mean:.2f} and SD {spread:.2f}, from the first {len(baseline)} runs."
        if baseline
        else "Limits are set after 10 runs."
    )
    return Chart(
        target,
        x,
        build.number_axis("Ct", (y for line in lines for y in line.y), 0.1),
        lines=tuple(lines),
        points=points,
        caption=caption,
        height=190,
    )


def patient_section(entries: Sequence[Entry]) -> Section:
    def day(entry: Entry) -> str:
        return str(entry.result.info.collected or entry.signoff.scored_at[:10])

    current = sorted((entry for entry in entries if entry.signoff.state in (State.DRAFT, State.RELEASED)), key=day)
    # Scores of different models are on different scales, so each model has its own chart.
    by_model: dict[tuple[str, str], list[Entry]] = defaultdict(list)
    for entry in current:
        if entry.result.score is not None:
            by_model[entry.result.card.name, entry.result.part].append(entry)
    charts = []
    for own in by_model.values():
        last = own[-1].result
        places, scores = tuple(map(float, range(len(own)))), tuple(entry.result.score or 0 for entry in own)
        x = Axis("", -0.5, len(own) - 0.5, tuple(zip(places, map(day, own), strict=True))[:: 1 + (len(own) - 1) // 4])
        lines = (build.level(last.reference.cutoff, x, "Cut-off"), Line(places, scores, "accent", width=1))
        y = build.number_axis("Score", [*scores, last.reference.cutoff], 0.2)
        charts.append(
            Chart(
                last.test,
                x,
                y,
                lines=lines,
                points=(Points(places, scores, "accent", size=9),),
                caption=last.card.title,
                height=170,
            )
        )
    rows: list[tuple[Value, ...]] = [
        (day(e), e.result.sample, e.result.test, e.result.call.word, e.result.score, e.signoff.word) for e in current
    ]
    info = entries[-1].result.info
    title = " ".join(
        filter(
            None,
            [
                f"Patient {info.patient}" if info.patient else f"Sample {entries[-1].result.sample}",
                info.name and f"({info.name})",
            ],
        )
    )
    return Section(
        title, charts=charts, tables=[Table("All tests", ("Date", "Sample", "Test", "Call", "Score", "Status"), rows)]
    )
