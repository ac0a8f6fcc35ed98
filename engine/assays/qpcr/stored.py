"""A sample's wells, with its plates' controls, as the record keeps them. These names are a stored format."""

import msgspec

from engine.assays.qpcr.samples import GroupedPlate, QpcrSample, Replicates
from engine.assays.qpcr.wells import KEY, Plate, Role, Well, WellState
from engine.domain.control_limits import ControlRun, Verdict
from engine.domain.sample import Sample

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
    return msgspec.json.encode(_Sample(plates, markers, references, sample.values))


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
