"""A qPCR result's own charts."""

from collections.abc import Mapping
from dataclasses import replace

from engine.assays.qpcr.panel import Panel
from engine.assays.qpcr.samples import UNDETECTED_CT, GroupedPlate
from engine.assays.qpcr.wells import ROW_LETTERS, place
from engine.charts import build
from engine.charts.shapes import Axis, Bars, Chart, Heat, Points
from engine.domain.model import Evidence, ModelCard

CT_RANGE = (10, 45)


def marker_chart(panel: Panel, values: Mapping[str, float], unit: str, card: ModelCard) -> Chart:
    rows = build.row_axis(panel.names)
    placed = [(at, marker) for (at, _), marker in zip(rows.ticks, panel.markers, strict=True)]
    bars: tuple[Bars, ...] = (
        Bars(tuple((m.cancer[0], m.cancer[2], at + 0.03, at + 0.33) for at, m in placed), "cancer", "Cancer", 0.5),
        Bars(tuple((m.benign[0], m.benign[2], at - 0.33, at - 0.03) for at, m in placed), "benign", "Benign", 0.5),
    )
    whose = "the simulated samples" if card.evidence is Evidence.SIMULATED else "the training samples"
    if card.is_calibrated:  # its cancers' ranges were measured elsewhere, on another scale
        bars, whose = bars[1:], "the cancer-free patients that the model was calibrated on"
    own = {at: values[marker.name] for at, marker in placed if marker.name in values}
    axis = build.number_axis(
        unit, [*own.values(), *(edge for each in bars for span in each.spans for edge in span[:2])]
    )
    points = Points(tuple(own.values()), tuple(own), "ink", "This sample", 9, "diamond")
    caption = f"Bars span the middle 80% of {whose}."
    return Chart(
        "Markers against reference ranges",
        axis,
        rows,
        bars,
        points=(points,),
        caption=caption,
        height=build.rows_height(len(placed)),
    )


def plate_map(run: GroupedPlate) -> Chart | None:
    """The same for all of the plate's patients, and free of their names."""
    rows, columns = run.plate.shape
    cells: list[list[float | None]] = [[None] * columns for _ in range(rows)]
    for well in reversed(run.plate.wells):
        if well.position and well.counts and (well.ct or well.target):
            row, column = place(well.position)
            cells[row][column] = round(well.ct or UNDETECTED_CT, 1)
    if not any(map(any, cells)):
        return None
    x = Axis("", 0, columns, tuple((c + 0.5, str(c + 1)) for c in range(0, columns, columns // 12)))
    heat = Heat(tuple(map(tuple, cells)), *CT_RANGE, "sequential", "Ct")
    title = run.plate.title  # plates' names differ at their ends
    return Chart(
        f"Plate map, {title if len(title) <= 42 else f'{title[:16]}…{title[-25:]}'}",
        x,
        build.row_axis(list(ROW_LETTERS[:rows])),
        heat=heat,
        height=40 + 13 * rows,
    )


def with_own_wells(chart: Chart, run: GroupedPlate, sample: str) -> Chart:
    places = [
        place(well.position)
        for replicates in run.patients[sample].values()
        for well in replicates.wells
        if well.position
    ]
    x, y = (tuple(column + 0.5 for _, column in places), tuple(chart.y.high - row - 0.5 for row, _ in places))
    return replace(chart, points=(Points(x, y, "ink", "This sample", 6, "ring"),))
