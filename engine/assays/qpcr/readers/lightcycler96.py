"""What the LightCycler 96 keeps beside its RDML. It stores a Cq even for a curve that it calls negative."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from engine.assays.qpcr.wells import WellState

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

MEMBERS = ("app_data.xml", "calculated_data.xml")
Curve = tuple[str, str, str]  # the IDs of its run, reaction and target


def _graphs(root: "Element") -> Iterator[tuple[Curve, "Element"]]:
    for run in root.iterfind("{*}experiment/{*}run"):
        for reaction in run.iterfind("{*}react"):
            for graph in reaction.iterfind("{*}factGraph"):
                yield (run.get("id", ""), reaction.get("id", ""), graph.get("targetId", "")), graph


def overruled(members: Sequence["Element"]) -> dict[Curve, WellState]:
    """The curves whose Cq does not count. A call in an analysis, where the user may edit it, beats the curve's own."""
    graphs = [each for root in members for each in _graphs(root)]
    calls = {graph.get("id"): call for _, graph in graphs if (call := graph.findtext("{*}call"))}
    for row in (row for root in members for row in root.iterfind(".//{*}graphId/..")):
        if call := row.findtext("{*}call"):
            calls[row.findtext("{*}graphId")] = call
    states = {
        curve: WellState.NOT_DETECTED if call == "Negative" else WellState.NOT_MEASURED
        for curve, graph in graphs
        if (call := calls.get(graph.get("id"), "Positive").strip()) != "Positive"
    }
    return states | {curve: WellState.OMITTED for curve, graph in graphs if graph.get("isExcluded") == "true"}
