"""RDML, the field's exchange format: zipped or plain XML."""

import math
from collections import defaultdict
from typing import TYPE_CHECKING

from engine.assays.qpcr.markers import is_dye
from engine.assays.qpcr.wells import HIGHEST_CT, Plate, Well, WellState, make_plate, position, role_of
from engine.core.errors import InputError
from engine.domain.details import DetailColumns
from engine.domain.reading import FileReader
from engine.files import sizes
from engine.files.archive import read_member
from engine.files.source import Source

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element


def _zipped_xml(source: Source) -> str | None:
    members = [name for name in source.members if name.lower().endswith(".xml") and "/" not in name]
    if not members or source.workbook:
        return None
    if "rdml_data.xml" in members:
        return "rdml_data.xml"
    return members[0] if len(source.members) == 1 or source.path.suffix.lower() in (".rdml", ".rdm") else None


def _sniff(source: Source) -> bool:
    return bool(_zipped_xml(source)) or b"<rdml" in source.head[:2000]


def _read(source: Source, columns: DetailColumns) -> list[Plate]:
    if member := _zipped_xml(source):
        xml = read_member(source.path, member, sizes.XML_BYTES)
    else:
        sizes.within(source.size, sizes.XML_BYTES, "bytes", source.name)
        xml = source.content()
    from defusedxml import ElementTree

    sizes.within(len(xml), sizes.XML_BYTES, "bytes", f"{source.name}, unpacked,")
    try:
        plates = _plates(ElementTree.fromstring(xml, forbid_dtd=True), source)
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise InputError(f"{source.name} is damaged or is not plain RDML. Export it again.") from error
    if not plates:
        raise InputError(
            f"{source.name} holds no Cq values. Analyse the run in the instrument's software and export it again."
        )
    return plates


def _id(parent: "Element", tag: str) -> str:
    child = parent.find("{*}" + tag)
    return "" if child is None else (child.get("id") or child.text or "").strip()


def _plates(root: "Element", source: Source) -> list[Plate]:
    types = {sample.get("id"): _id(sample, "type") for sample in root.iterfind("{*}sample")}
    dyes = {target.get("id"): _id(target, "dyeId") for target in root.iterfind("{*}target")}
    loops = {
        program.get("id"): sum(int(repeat.text or 0) for repeat in program.iterfind(".//{*}repeat"))
        for program in root.iterfind("{*}thermalCyclingConditions")
    }
    plates: dict[str, list[Well]] = defaultdict(list)
    for experiment in root.iterfind("{*}experiment"):
        label = ""
        for run in experiment.iterfind("{*}run"):
            if run.find(".//{*}cq") is None and run.find(".//{*}adp") is None:
                continue  # a melt curve
            read = [float(cycle.text or 0) for cycle in run.iterfind(".//{*}adp/{*}cyc")]
            cycles = (
                max(read, default=0)
                or loops.get(_id(run, "thermalCyclingConditions"))
                or max(loops.values(), default=0)
            )
            columns = int(run.findtext("{*}pcrFormat/{*}columns") or 12)
            wells = []
            for reaction in run.iterfind("{*}react"):
                sample = _id(reaction, "sample")
                where = position(reaction.get("id", ""), columns if 1 < columns <= 24 else 12)
                for data in reaction.iterfind("{*}data"):
                    target = _id(data, "tar")
                    cq = float(_id(data, "cq") or math.nan)
                    # A non-detect may be written as the cycle count.
                    detected = 0 < cq < HIGHEST_CT and not (cycles and cq >= cycles and cq.is_integer())
                    omitted = data.find("{*}excl") is not None and _id(data, "excl").lower() != "false"
                    state = WellState.OMITTED if omitted else WellState.DETECTED if detected else WellState.NOT_DETECTED
                    role = role_of(types.get(sample, ""), sample)
                    gene = None if is_dye(target) else target or None
                    wells.append(
                        Well(where, sample or None, gene, cq if detected else None, state, role, dyes.get(target, ""))
                    )
            # Bio-Rad writes a run for each dye of one plate. A run that reads a dye again is another plate.
            if not label or {well.dye for well in wells} & {well.dye for well in plates[label]}:
                label = f"{experiment.get('id', '')} {run.get('id', '')}".strip() or "run"
            plates[label] += wells
    found = {label: wells for label, wells in plates.items() if any(well.ct for well in wells)}
    return [
        make_plate(source.file, label if len(found) > 1 else "", "RDML", wells, True) for label, wells in found.items()
    ]


READER = FileReader(_sniff, _read)
