"""The report of a dilution series."""

from collections.abc import Sequence

import numpy as np

from engine.assays.qpcr.limits import DETECTION_LIMIT, own_limit_key
from engine.assays.qpcr.standard_curve import Curve, standard_curves
from engine.assays.qpcr.wells import KEY
from engine.charts import build
from engine.charts.shapes import Chart, Line, Points
from engine.core.errors import listed
from engine.core.folders import EXAMPLES
from engine.domain.assay import Analysed, Proposal
from engine.domain.context import Context
from engine.domain.document import Document, Section, Table
from engine.domain.reading import Reading
from engine.domain.settings import Settings

USUAL_EFFICIENCY, USUAL_R2 = (0.9, 1.1), 0.98
_NO_LIMIT = (
    "Not placed. Add 20 wells at each of several low quantities, at two or more of which only some are detected."
)


def curve_study(readings: Sequence[Reading], context: Context) -> Analysed:
    curves, shortfalls = standard_curves(readings, context)
    rows = [
        (c.target, c.plate, c.line.slope.value, round(100 * c.efficiency.value), c.line.r2, _verdict(c)) for c in curves
    ]
    summary = Section(
        "Summary",
        "Usual is an efficiency of 90% to 110%, with R² of 0.98 or more. Each line goes through its linear range.",
        [("No curve", why) for why in shortfalls],
        tables=[Table("Curves", ("Target", "Plate", "Slope", "Efficiency, %", "R²", "Finding"), rows)],
    )
    files = dict.fromkeys(reading.file for reading in readings)
    sources = Section("Files", facts=[(file.name, f"SHA-256 {file.sha256}") for file in files])
    document = Document(
        "Standard curves",
        listed(dict.fromkeys(curve.target for curve in curves), 8),
        [summary, *map(_section, curves), sources],
        simulated=any(file.path.startswith(str(EXAMPLES)) for file in files),
        signed=True,
    )
    figures = {"targets": list(map(_figures, curves)), "notes": shortfalls}
    return Analysed(document, figures, {}, None if document.simulated else _proposal(curves))


def _proposal(curves: Sequence[Curve]) -> Proposal | None:
    """Of a target's several curves the earliest limit counts, since it leaves a non-detect most in doubt."""
    cts = [(round(float(c.line.at(np.log10([c.detection.value]))[0]), 1), c.target) for c in curves if c.detection]
    own = {target: ct for ct, target in sorted(cts, reverse=True) if DETECTION_LIMIT.low <= ct <= DETECTION_LIMIT.high}
    keyed = {own_limit_key(target): ct for target, ct in own.items()}

    def changes(settings: Settings) -> dict[str, object]:
        return {"options": settings.options | {KEY: settings.options_of(KEY) | keyed}}

    words = f"Detection limits are {', '.join(f'Ct {ct} for {target}' for target, ct in own.items())}"
    return Proposal("Use these detection limits…", words, changes) if own else None


def _verdict(curve: Curve) -> str:
    low, high = USUAL_EFFICIENCY
    faults = {"Efficiency is unusual": not low <= curve.efficiency.value <= high, "R² is low": curve.line.r2 < USUAL_R2}
    faults[f"{curve.hidden} undetected standards have no quantity, and are left out"] = bool(curve.hidden)
    return "; ".join(fault for fault, holds in faults.items() if holds) or "As usual"


def _figures(curve: Curve) -> dict[str, object]:
    return {
        "target": curve.target,
        "plate": curve.plate,
        "slope": curve.line.slope.value,
        "intercept": curve.line.intercept,
        "efficiency": curve.efficiency.value,
        "r2": curve.line.r2,
        "linear_range": curve.linear_range,
        "detection_limit": curve.detection and curve.detection.value,
    }


def _section(curve: Curve) -> Section:
    slope, limit, (lowest, highest) = curve.line.slope, curve.detection, curve.linear_range
    facts = [
        ("Slope (95% CI)", f"{slope.value:.3f} ({slope.low:.3f} to {slope.high:.3f})".replace("-", "−")),
        ("Efficiency (95% CI)", curve.efficiency.percent),
        ("R²", f"{curve.line.r2:.4f}"),
        ("Linear range", f"{lowest:,.6g} to {highest:,.7g}, in the file's unit"),
        (
            "Detected in 95% of wells",
            f"At {limit.value:.3g} (95% CI {limit.low:.3g}–{limit.high:.3g})" if limit else _NO_LIMIT,
        ),
    ]
    rows = []
    for level in np.unique(curve.logs)[::-1]:
        own = curve.logs == level
        cts = curve.cts[own & ~np.isnan(curve.cts)]
        mean, spread = float(cts.mean()) if len(cts) else None, float(cts.std(ddof=1)) if len(cts) > 1 else None
        quantity = float(f"{10**level:.9g}")
        rows.append((quantity, int(own.sum()), len(cts), mean, spread, "Yes" if curve.linear[own].all() else "No"))
    table = Table(f"Levels of {curve.target}", ("Quantity", "Wells", "Detected", "Mean Ct", "SD", "Linear"), rows)
    return Section(f"{curve.target}, {curve.plate}", facts=facts, charts=[_chart(curve)], tables=[table])


def _chart(curve: Curve) -> Chart:
    ends, others = np.log10(curve.linear_range), ~curve.linear & ~np.isnan(curve.cts)
    points = [
        Points(build.series(curve.logs[own]), build.series(curve.cts[own]), tone, words, 6, opacity=0.7)
        for own, tone, words in ((curve.linear, "accent", "Linear range"), (others, "amber", "Outside it"))
        if own.any()
    ]
    line = Line(build.series(ends), build.series(curve.line.at(ends)), "ink", width=1)
    x, y = build.number_axis("Log10 of the quantity", curve.logs), build.number_axis("Ct", curve.cts)
    return Chart("Ct against quantity", x, y, lines=(line,), points=tuple(points), height=200, wide=True)
