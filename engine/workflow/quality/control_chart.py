"""A positive control's Levey-Jennings chart."""

from collections.abc import Sequence

from engine.charts import build
from engine.charts.shapes import Axis, Chart, Line, Points, Shape
from engine.domain.control_limits import BASELINE_RUNS, ControlLimits, ControlRun, Verdict

MARKS: dict[Verdict, tuple[str, str, Shape]] = {
    Verdict.NO_LIMITS: ("muted", "No limits yet", "circle"),
    Verdict.ACCEPTED: ("accent", "Accepted", "circle"),
    Verdict.WARNING: ("amber", "Warning", "ring"),
    Verdict.REJECTED: ("cancer", "Rejected", "diamond"),
}


def levey_jennings(target: str, runs: Sequence[ControlRun], limits: ControlLimits | None, most: int = 60) -> Chart:
    numbers = range(1, max(len(runs), 1) + 1)[-most:]
    x = Axis(
        "Run, in order",
        numbers[0] - 0.5,
        numbers[-1] + 0.5,
        tuple((n, str(n)) for n in numbers[:: 1 + len(numbers) // 10]),
    )
    shown = [(n, run.ct, run.verdict) for n, run in zip(numbers, runs[-most:], strict=False) if run.ct is not None]
    lines = [Line(tuple(n for n, _, _ in shown), tuple(ct for _, ct, _ in shown), "accent", width=1)]
    caption = f"No limits yet: they are frozen from the first {BASELINE_RUNS} accepted runs, or typed."
    if limits:
        lines += [Line((x.low, x.high), (ct, ct), "cancer", "Limits", True, 1) for ct in (limits.low, limits.high)]
        origin = f"typed by {limits.typed_by}" if limits.typed_by else f"from the first {BASELINE_RUNS} accepted runs"
        if limits.from_set_up:
            origin = f"from the set-up plates, until this lot has {BASELINE_RUNS} accepted runs"
        caption = f"Limits {limits}, {origin}."
    points = tuple(
        Points(tuple(n for n, _ in own), tuple(ct for _, ct in own), tone, label, 6 if shape == "circle" else 9, shape)
        for verdict, (tone, label, shape) in MARKS.items()
        if (own := [(n, ct) for n, ct, given in shown if given is verdict])
    )
    y = build.number_axis("Ct", (y for line in lines for y in line.y), 0.1)
    return Chart(
        target, x, y, lines=tuple(line for line in lines if line.x), points=points, caption=caption, height=190
    )
