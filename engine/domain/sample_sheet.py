"""The sample sheet: who each sample came from."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import fields, replace
from typing import Any

from engine.core.errors import InputError
from engine.domain.details import FRACTIONS, NOT_URINE, SampleInfo, read_detail
from engine.files.dates import order_shown
from engine.files.sheet import Sheet, text, vocabulary, word

COLUMNS = vocabulary(
    {
        "sample": "sample sampleid samplename samples sampleno samplenumber specimenid specimenno accession "
        "accessionno accessionnumber labno labid barcode",
        "patient": "patient patientid patientno subject subjectid mrn participant participantid donor",
        "name": "name patientname fullname",
        "sex": "sex gender mf",
        "age": "age ageyears agey ageyrs ageatcollection patientage ageinyears hostage",
        "born": "birthdate dateofbirth dob born birthday",
        "collected": "collected collectiondate datecollected dateofcollection sampledate samplingdate",
        "psa": "psa psangml serumpsa totalpsa",
        "mutation": "mutation mutationstatus mutationresult",
        "stage": "stage tstage",
        "grade": "grade",
        "specimen": "specimen specimentype sampletype",
        "diagnosis": "diagnosis class dx",
        "set": "set split",
        "tumour_fraction": "tumourfraction tumorfraction",
        "global_methylation": "globalmethylation",
        "conversion": "conversion conversionefficiency conversionrate chhconversion bisulfiteconversion",
        "mad": "mad gcmapmad gcmapcorrectionmad",
    }
)
_BESIDE_MEASUREMENTS = {"patient", "sex", "age", "psa", "diagnosis", "specimen", "mutation", "mad", *FRACTIONS}


class UnreadSheet(InputError):
    """A sample sheet was refused. Scoring without it could give a call that it rules out."""


def column_meaning(header_word: str) -> str | None:
    """The field of SampleInfo that a header names."""
    if re.fullmatch(r"(biological|patient|host|birth)?(sex|gender)(gender|sex|mf|atbirth)?", header_word):
        return "sex"
    return "age" if header_word.startswith("ageat") else COLUMNS.get(header_word)


def id_column(words: Sequence[str], patients: bool = True) -> int | None:
    """The column of sample IDs; failing that, of patients' IDs."""
    meanings = list(map(column_meaning, words))
    if "sample" in meanings:
        return meanings.index("sample")
    if "id" in words:
        return words.index("id")
    return meanings.index("patient") if patients and "patient" in meanings else None


def _roles(words: Sequence[str]) -> dict[str, int]:
    roles: dict[str, int] = {}
    for column, meaning in enumerate(map(column_meaning, words)):
        if meaning:
            roles.setdefault(meaning, column)
    if (owner := id_column(words)) is not None:
        roles["sample"] = owner
    elif "name" in roles and "class" in words:  # MicrobiomeAnalyst's #NAME
        roles["sample"] = roles.pop("name")
    elif {"sex", "age"} <= set(roles) and 0 not in roles.values():  # whatever the lab calls its IDs
        roles["sample"] = 0
    return roles


def find_header(sheet: Sheet, fewest_details: int = 1) -> int | None:
    """The row that names a sample column beside known details."""
    found = (
        row
        for row, words in enumerate(sheet.top)
        if "sample" in (roles := _roles(words)) and len(roles) > fewest_details
    )
    return next(found, None)


def read_sample_sheet(sheet: Sheet, date_order: str) -> tuple[SampleInfo, ...]:
    header = next((row for fewest in (1, 0) if (row := find_header(sheet, fewest)) is not None), None)
    if header is None:
        raise InputError(f"{sheet.title} has no “sample” column, so it is not a sample sheet. Add that header.")
    names = list(map(text, sheet.rows[header]))
    words = list(map(word, names))
    roles = _roles(words)
    for role in ("sample", "sex", "age", "diagnosis"):
        if role in roles and words.count(words[roles[role]]) > 1:
            raise sheet.error(header, f"two columns are headed “{names[roles[role]]}”. Keep one.")
    rows = [row for row in sheet.rows_under(header) if not text(sheet.rows[row][0]).startswith(("#q2:", "```"))]
    sheet.require_headed(header, rows)
    dated = [roles[role] for role in ("born", "collected") if role in roles]
    order = order_shown(sheet.rows[row][column] for row in rows for column in dated) or date_order
    infos = [_read_row(sheet, row, names, roles, order) for row in rows if sheet.rows[row][roles["sample"]] != ""]
    return tuple(merge(infos, sheet.title).values())


def _read_row(sheet: Sheet, row: int, names: Sequence[str], roles: Mapping[str, int], date_order: str) -> SampleInfo:
    cells = sheet.rows[row]
    values: dict[str, Any] = {}
    for role, column in roles.items():
        try:
            values[role] = read_detail(role, cells[column], date_order, in_percent="%" in names[column])
        except ValueError as reason:
            raise sheet.error(row, f"{role.replace('_', ' ')} “{text(cells[column])}” {reason}.") from None
    extra = {
        name: text(cells[c]) for c, name in enumerate(names) if name and cells[c] != "" and c not in roles.values()
    }
    info = SampleInfo(**{role: value for role, value in values.items() if value is not None}, extra=extra)
    if info.born and info.age is None and not 0 <= (info.years or 0) <= 125:
        raise sheet.error(row, f"the birth date {info.born} gives an impossible age. Correct it.")
    return info


def details_beside(sheet: Sheet, words: Sequence[str], rows: Sequence[int], owner: int) -> tuple[SampleInfo, ...]:
    """Patients' details in a table of measurements, so that a woman listed there is not scored as a man."""
    infos = []
    for column, role in enumerate(map(column_meaning, words)):
        for row in rows if role in _BESIDE_MEASUREMENTS and column != owner else ():
            with suppress(ValueError):  # a study's own coding of a detail is no reason to refuse its data
                sample = text(sheet.rows[row][owner])
                value: Any = read_detail(str(role), sheet.rows[row][column])
                if sample and value is not None and (role != "specimen" or value in NOT_URINE):
                    infos.append(SampleInfo(sample, **{str(role): value}))
    return tuple(merge(infos, sheet.title).values())


def merge(infos: Iterable[SampleInfo], where: str) -> dict[str, SampleInfo]:
    """One entry a sample. Entries may add to one another, but not disagree."""
    merged: dict[str, SampleInfo] = {}
    for info in infos:
        known = merged.setdefault(info.sample, info)
        if known is info:
            continue
        added: dict[str, Any] = {"extra": known.extra | info.extra}
        for name in (detail.name for detail in fields(SampleInfo) if detail.name != "extra"):
            old, new = getattr(known, name), getattr(info, name)
            if old in ("", None):
                added[name] = new
            elif new not in ("", None, old):
                raise InputError(
                    f"{where}: sample “{info.sample}” is listed twice, with {name.replace('_', ' ')} "
                    f"“{old}” and “{new}”. Keep the right entry."
                )
        merged[info.sample] = replace(known, **added)
    return merged
