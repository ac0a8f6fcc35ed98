"""A sample's wells, with its plates' controls, and a plate's edits, as the record keeps them. A stored format."""

from dataclasses import replace

import msgspec

from engine.assays.qpcr.samples import GroupedPlate, QpcrSample, Replicates
from engine.assays.qpcr.wells import KEY, Plate, Role, Well, WellState
from engine.domain.control_limits import ControlRun, Verdict
from engine.domain.sample import Sample
from engine.files.source import SourceFile

_Wells = list[tuple[str | None, float | None, bool]]  # position, Ct, and whether the instrument saw no amplification
_Place = tuple[int, str]  # a plate's place in the list, and a target


class _Plate(msgspec.Struct):
    normalised: bool
    own: dict[str, _Wells]
    no_template: dict[str, _Wells]
    positive: dict[str, _Wells]
    verdicts: list[tuple[str, float | None, Verdict, str]]  # target, Ct, verdict and reason


class _Sample(msgspec.Struct):
    plates: list[_Plate]
    markers: dict[str, _Place]
    references: dict[str, dict[str, _Place]]
    values: dict[str, float]
    plate: str = ""


class _Edits(msgspec.Struct):
    wells: list[
        tuple[str | None, str, str | None, str | None, str, str]
    ]  # position, dye, sample, target, role, exclusion
    adjustments: tuple[str, ...]
    layout_files: list[tuple[str, str, str, int]]  # name, path, checksum, size


_ROLES = {
    "sample": Role.SAMPLE,
    "no_template": Role.NO_TEMPLATE,
    "positive": Role.POSITIVE,
    "other": Role.OTHER,
    "unused": Role.UNUSED,
}


def stored_edits(plate: Plate) -> bytes:
    codes = {role: code for code, role in _ROLES.items()}
    wells = [(w.position, w.dye, w.sample, w.target, codes[w.role], w.exclusion) for w in plate.wells]
    return msgspec.json.encode(
        _Edits(wells, plate.adjustments, [(f.name, f.path, f.sha256, f.size) for f in plate.layout_files])
    )


def with_edits(plate: Plate, edits: bytes) -> Plate:
    """Unchanged if the file is now read as other wells, since the names would then land on the wrong ones."""
    stored = msgspec.json.decode(edits, type=_Edits)
    if [(well.position, well.dye) for well in plate.wells] != [each[:2] for each in stored.wells]:
        return plate
    wells = (
        replace(well, sample=sample, target=target, role=_ROLES[role], exclusion=exclusion)
        for well, (_, _, sample, target, role, exclusion) in zip(plate.wells, stored.wells, strict=True)
    )
    files = tuple(SourceFile(*each) for each in stored.layout_files)
    return replace(plate, wells=tuple(wells), adjustments=stored.adjustments, layout_files=files, edited=True)


def stored_values(sample: QpcrSample) -> bytes:
    def wells(targets: dict[str, Replicates]) -> dict[str, _Wells]:
        return {name: [(w.position, w.ct, w.no_amp) for w in each.wells] for name, each in targets.items()}

    where = {each: (at, name) for at, run in enumerate(sample.runs) for name, each in run.patients[sample.id].items()}
    plates = [
        _Plate(
            run.normalised,
            wells(run.patients[sample.id]),
            wells(run.controls[Role.NO_TEMPLATE]),
            wells(run.controls[Role.POSITIVE]),
            [(each.target, each.ct, each.verdict, each.reason) for each in run.judged],
        )
        for run in sample.runs
    ]
    markers = {name: where[each] for name, each in sample.markers.items()}
    references = {name: {ref: where[each] for ref, each in own.items()} for name, own in sample.references.items()}
    return msgspec.json.encode(_Sample(plates, markers, references, sample.values, sample.plate))


def restored(named: Sample, values: bytes) -> QpcrSample:
    stored = msgspec.json.decode(values, type=_Sample)
    runs = [_run(named, each) for each in stored.plates]

    def at(places: dict[str, _Place]) -> dict[str, Replicates]:
        return {name: runs[plate].patients[named.id][target] for name, (plate, target) in places.items()}

    return QpcrSample(
        id=named.id,
        sources=named.sources,
        runs=runs,
        markers=at(stored.markers),
        references={name: at(places) for name, places in stored.references.items()},
        values=stored.values,
        adjustments=(),
        stored_plate=stored.plate,
    )


def _run(named: Sample, stored: _Plate) -> GroupedPlate:
    plate = Plate(assay=KEY, file=named.sources[0], kind="", wells=())

    def well(target: str, position: str | None, ct: float | None, no_amp: bool) -> Well:
        state = WellState.NOT_DETECTED if ct is None else WellState.DETECTED
        return Well(position, named.id, target, ct, state, no_amp=no_amp)

    def targets(wells: dict[str, _Wells]) -> dict[str, Replicates]:
        return {name: Replicates(name, plate, [well(name, *each) for each in own]) for name, own in wells.items()}

    controls = {Role.NO_TEMPLATE: targets(stored.no_template), Role.POSITIVE: targets(stored.positive)}
    judged = [
        ControlRun("", "", target, ct, verdict=verdict, reason=why) for target, ct, verdict, why in stored.verdicts
    ]
    return GroupedPlate(plate, stored.normalised, {named.id: targets(stored.own)}, controls, {}, judged)
