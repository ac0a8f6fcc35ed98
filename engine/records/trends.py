"""Results over time: the controls' Levey-Jennings charts, and one patient's scores."""

from collections import defaultdict
from collections.abc import Sequence

from engine.charts import build
from engine.charts.shapes import Axis, Chart, Line, Points
from engine.core.clock import minute
from engine.domain.control_limits import ControlRun, lot_key
from engine.domain.document import Section, Table, Value
from engine.domain.report import Entry
from engine.domain.signoff import Standing
from engine.records.control_rows import run_of
from engine.records.controls import limits_in_force, lot_rows
from engine.records.store import transaction
from engine.workflow.quality.control_chart import MARKS, levey_jennings


def control_lots() -> list[str]:
    """The latest first."""
    with transaction() as store:
        found = store.execute(
            "SELECT lot, at FROM control_runs WHERE counts UNION SELECT lot, at FROM control_limits ORDER BY at DESC"
        )
        lots: dict[str, str] = {}
        for lot, _ in found:
            lots.setdefault(lot_key(lot), lot)
    return list(lots.values())


def control_section(lot: str) -> Section:
    runs: dict[str, list[ControlRun]] = defaultdict(list)
    unusual: list[tuple[Value, ...]] = []
    with transaction() as store:
        limits = limits_in_force(store, lot)
        for row in lot_rows(store, lot):
            runs[row["target"]].append(run := run_of(row))
            if run.reason:
                verdict = MARKS[run.verdict][1]
                unusual.append(
                    (minute(row["at"]), run.target, len(runs[run.target]), run.ct, f"{verdict}: {run.reason}")
                )
    text = (
        "The positive control's Ct in each saved run, with the verdict that it got when it was scored. "
        "A rejected run makes the samples that depend on that target Invalid."
    )
    charts = [levey_jennings(target, runs[target], limits.get(target)) for target in sorted({*runs, *limits})]
    table = Table("Warnings and rejections", ("When", "Target", "Run", "Ct", "Verdict"), unusual[::-1])
    return Section(f"Lot {lot}" if lot else "No lot named", text, charts=charts, tables=[table])


def patient_section(entries: Sequence[Entry]) -> Section:
    def day(entry: Entry) -> str:
        return str(entry.result.info.specimen.collected or entry.signoff.scored_at[:10])

    current = sorted(
        (entry for entry in entries if entry.signoff.state in (Standing.DRAFT, Standing.RELEASED)), key=day
    )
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
                f"Patient {info.patient.id}" if info.patient.id else f"Sample {entries[-1].result.sample}",
                info.patient.name and f"({info.patient.name})",
            ],
        )
    )
    return Section(
        title, charts=charts, tables=[Table("All tests", ("Date", "Sample", "Test", "Call", "Score", "Status"), rows)]
    )
