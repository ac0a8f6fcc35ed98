"""RDML, the field's exchange format: zipped or plain XML."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from engine.assays.qpcr.markers import is_dye
from engine.assays.qpcr.readers import lightcycler96
from engine.assays.qpcr.wells import HIGHEST_CT, Plate, Well, WellState, make_plate, position, role_of, tube
from engine.core.errors import InputError
from engine.domain.details import DetailColumns
from engine.domain.reading import FileReader
from engine.files import sizes
from engine.files.archive import read_member
from engine.files.source import Source

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

_GUID = re.compile(r"(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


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
    beside = [
        read_member(source.path, name, sizes.XML_BYTES) for name in lightcycler96.MEMBERS if name in source.members
    ]
    try:
        root, *members = (ElementTree.fromstring(each, forbid_dtd=True) for each in (xml, *beside))
        plates = _plates(_Document(root, lightcycler96.overruled(members)), source)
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


class _Document:
    def __init__(self, root: "Element", overruled: Mapping[lightcycler96.Curve, WellState]) -> None:
        self.root, self._overruled = root, overruled
        self._samples = {sample.get("id", "").strip(): sample for sample in root.iterfind("{*}sample")}
        self._dyes = {target.get("id"): _id(target, "dyeId") for target in root.iterfind("{*}target")}
        self._loops = {
            program.get("id"): sum(int(repeat.text or 0) for repeat in program.iterfind(".//{*}repeat"))
            for program in root.iterfind("{*}thermalCyclingConditions")
        }
        self._is_bio_rad = root.findtext("{*}id/{*}publisher", "").startswith("Bio-Rad")

    def _name(self, sample: str) -> str:
        """The LightCycler 96 makes up its IDs, and keeps the name in the description."""
        if not _GUID.fullmatch(sample):
            return sample
        return _id(self._samples[sample], "description")

    def _type(self, sample: str, target: str) -> str:
        """A sample may have a type for each target, and one for the rest."""
        listed = self._samples[sample].iterfind("{*}type") if sample in self._samples else ()
        types = {each.get("targetId"): (each.text or "").strip() for each in listed}
        return types.get(target, types.get(None, ""))

    def _gene(self, target: str) -> str | None:
        gene = target.removeprefix(f"{self._dyes.get(target, '')}@")  # the LightCycler 96 writes FAM@PCA3
        return None if is_dye(gene) or gene in ("", "None") else gene

    def _cycles(self, run: "Element") -> float:
        read = [float(cycle.text or 0) for cycle in run.iterfind(".//{*}adp/{*}cyc")]
        programmed = self._loops.get(_id(run, "thermalCyclingConditions"))
        return max(read, default=0) or programmed or max(self._loops.values(), default=0)

    def _reading(self, data: "Element", cycles: float) -> tuple[float | None, WellState]:
        if not (written := _id(data, "cq")):
            # No Cq means not available. Only Bio-Rad leaves it out for a curve that stayed flat.
            flat = self._is_bio_rad and data.find("{*}adp") is not None
            return None, WellState.NOT_DETECTED if flat else WellState.NOT_MEASURED
        cq = float(written)
        # A non-detect is written as -1, or as the cycle count.
        detected = 0 < cq < HIGHEST_CT and not (cycles and cq >= cycles and cq.is_integer())
        return (cq, WellState.DETECTED) if detected else (None, WellState.NOT_DETECTED)

    def wells(self, run: "Element") -> Iterator[Well]:
        cycles, columns = self._cycles(run), int(run.findtext("{*}pcrFormat/{*}columns") or 12)
        is_rotor = columns == 1 or run.findtext("{*}pcrFormat/{*}rows") == "-1"
        for reaction in run.iterfind("{*}react"):
            sample, written = _id(reaction, "sample"), reaction.get("id", "")
            name, number = self._name(sample), written if written.isdecimal() else ""
            where = tube(written) if is_rotor else position(written, columns if 1 < columns <= 24 else 12)
            for data in reaction.iterfind("{*}data"):
                target = _id(data, "tar")
                cq, state = self._reading(data, cycles)
                if overruling := self._overruled.get((run.get("id", ""), written, target)):
                    cq, state = None, overruling
                if data.find("{*}excl") is not None and _id(data, "excl").lower() != "false":
                    state = WellState.OMITTED
                role, dye = role_of(self._type(sample, target), name), self._dyes.get(target, "")
                yield Well(where, name or None, self._gene(target), cq, state, role, dye, number=number)


def _plates(document: _Document, source: Source) -> list[Plate]:
    plates: dict[str, list[Well]] = defaultdict(list)
    left_out = []
    for experiment in document.root.iterfind("{*}experiment"):
        label = ""
        for run in experiment.iterfind("{*}run"):
            if run.find(".//{*}cq") is None and run.find(".//{*}adp") is None:
                left_out.append(f"The run “{run.get('id', '')}” has no amplification data.")
                continue
            wells = list(document.wells(run))
            # Bio-Rad writes a run for each dye of one plate. A run that reads a dye again is another plate.
            if not label or {well.dye for well in wells} & {well.dye for well in plates[label]}:
                label = f"{experiment.get('id', '')} {run.get('id', '')}".strip() or "run"
            plates[label] += wells
    found = {label: wells for label, wells in plates.items() if any(well.ct for well in wells)}
    left_out += [f"The run “{label}” has no Cq values." for label in plates if label not in found]
    return [
        replace(make_plate(source.file, label if len(found) > 1 else "", "RDML", wells, True), left_out=tuple(left_out))
        for label, wells in found.items()
    ]


READER = FileReader(_sniff, _read)
