"""Whether two results say the same. A released result is amended only if one of these facts differs."""

import hashlib

import msgspec

from engine.records.stored import StoredResult
from engine.workflow.models.stored import StoredCard


def digest(result: StoredResult, card: StoredCard) -> str:
    columns, dates = result.details.columns, result.details.dates
    facts = {
        "sample": result.sample,
        "patient": [columns.get(name) for name in ("patient", "name", "sex")],
        "born": dates.get("born"),
        "age": None if "born" in dates else _number(columns.get("age")),  # from a birth date, it may grow with time
        "specimen": [columns.get("specimen"), dates.get("collected")],
        "test": card.assay,
        "model": [card.name, card.version, card.evidence, result.part],
        "cutoff": _number(card.references[result.part].cutoff),
        "call": result.call,
        "score": _number(result.score),
        "reasons": sorted({flag.code for flag in result.flags if flag.effect.blocks}),
        "second result": result.second_result and result.second_result.positive,
        "measured": sorted((name, _number(value)) for name, value in result.features.items()),
        "data files": sorted(file.sha256 for file in result.sources),
    }
    return hashlib.sha256(msgspec.json.encode(facts)).hexdigest()[:32]


def _number(value: str | float | None) -> str | None:
    """Another library or processor may differ in the last digits."""
    return None if value is None else f"{round(float(value), 9) + 0:.9f}"
