"""Details that cannot all be true."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import date

from engine.core.errors import listed
from engine.domain.patient import Patient
from engine.domain.sample_info import Fault, SampleInfo


def impossibilities(info: SampleInfo) -> Iterator[Fault]:
    born, collected, age = info.patient.born, info.specimen.collected, info.patient.age
    reckoned = replace(info, patient=replace(info.patient, age=None)).years if born else None
    if collected and collected > date.today():
        yield Fault("collected", f"The collection date, {collected}, is in the future.")
    elif born and born > date.today():
        yield Fault("born", f"The birth date, {born}, is in the future.")
    elif born and collected and collected < born:
        yield Fault("born", f"The sample was collected on {collected}, before the birth date, {born}.")
    elif reckoned is not None and reckoned > 125:
        yield Fault("born", f"The birth date, {born}, gives an impossible age.")
    elif reckoned is not None and age is not None and abs(math.floor(age) - reckoned) > 1:
        when = "at collection" if collected else "today"
        yield Fault("age", f"The age is given as {age:g}, but the birth date, {born}, makes it {reckoned:g} {when}.")


def with_contradictions(infos: Mapping[str, SampleInfo]) -> dict[str, SampleInfo]:
    """Each entry, with a fault for what is impossible in it, and for what its patient's other entries deny."""
    told: dict[tuple[str, str], dict[object, str]] = defaultdict(dict)
    for info in infos.values():
        for column, value in _lifelong(info):
            told[info.patient.id.casefold(), column].setdefault(value, f"“{info.details[column]}” ({info.sample})")
    checked = {}
    for name, info in infos.items():
        faults = list(impossibilities(info))
        for column, _ in _lifelong(info):
            if len(versions := told[info.patient.id.casefold(), column]) > 1:
                what = "birth date" if column == "born" else column
                message = f"Patient {info.patient.id} has more than one {what}: {listed(versions.values(), 3)}."
                faults.append(Fault("patient" if column == "name" else column, message, blocks=True))
        checked[name] = replace(info, faults=(*info.faults, *faults)) if faults else info
    return checked


def _lifelong(info: SampleInfo) -> list[tuple[str, object]]:
    return list(info.patient.lifelong.items()) if info.patient.id else []


def with_record(info: SampleInfo, known: Patient, record: int) -> SampleInfo:
    """The record's sex and birth date stop a conflict, and fill a gap. A name may change."""
    own = info.patient
    faults = [
        Fault(
            column,
            f"Record {record} has patient {own.id} as {theirs}. Check the ID; if the record is wrong, amend it.",
            blocks=True,
        )
        for column, differs, theirs in (
            ("sex", own.sex and known.sex and own.sex is not known.sex, known.sex),
            ("born", own.born and known.born and own.born != known.born, f"born on {known.born}"),
        )
        if differs
    ]
    filled = replace(info, patient=replace(own, sex=own.sex or known.sex, born=own.born or known.born))
    if known.born and not own.born and not faults:
        faults = [
            replace(fault, message=f"{fault.message} That date is from record {record}.")
            for fault in impossibilities(filled)
        ]
    return replace(info, faults=(*info.faults, *faults)) if faults else filled
