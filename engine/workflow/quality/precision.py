"""Precision, from materials that were tested again and again."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import pandas as pd

from engine.core.errors import InputError, counted
from engine.domain.assay import Analysed, Proposal
from engine.domain.document import Document, Section, Table, Value
from engine.domain.observation import Observation
from engine.domain.result import Call
from engine.domain.settings import band_words
from engine.stats.agreement import Precision, precision

BAND_SDS = 1.645  # a true score this far from the cut-off gets its call 95 times in 100
_FEWEST_FOR_A_BAND, _NEAR_SDS = 15, 3
_HEADER = ("Measured", "Results", "Mean", "Repeatability SD (95% CI)", "Within-lab SD (95% CI)")
_TO_ADD = "Test it in at least 3 runs, twice or more in 2 of them. Five runs of five is the usual design."


def values_table(observations: Sequence[Observation]) -> pd.DataFrame:
    """A row for each result, indexed by run, with the score first."""
    rows = [{"Score": each.score, **({} if each.call is Call.INVALID else each.features)} for each in observations]
    return pd.DataFrame(rows, [each.run for each in observations], dtype=float)


def precision_study(observations: Sequence[Observation], cutoffs: dict[str, float], is_example: bool) -> Analysed:
    """Aliquots of one material share a patient ID and a collection date. Only the latest model's results count."""
    named = [each for each in observations if each.patient]
    if not named:
        raise InputError("No result has such a patient ID. Give every aliquot of a material one ID, such as POOL-1.")
    latest = next((each for each in reversed(named) if each.score is not None), named[-1])
    model, materials = latest.model, defaultdict(list)
    for each in named:
        if each.model == model or (each.score is None and model.startswith(f"{each.model}/")):
            materials[f"{each.patient.upper()} {each.collected}".strip()].append(each)
    found: dict[str, dict[str, Precision]] = {}
    for name, own in materials.items():
        columns = {str(measured): precision(values.dropna()) for measured, values in values_table(own).items()}
        found[name] = {measured: each for measured, each in columns.items() if each}
    if not any(found.values()):
        raise InputError(f"No material has been repeated enough. {_TO_ADD}")
    scores = {
        name: own["Score"]
        for name, own in found.items()
        # Scores that were withheld near the cut-off would make the rest look closer together than they are.
        if "Score" in own
        and _FEWEST_FOR_A_BAND <= own["Score"].count == len(materials[name])
        # Far from the cut-off a score levels off, and its SD would give too narrow a band.
        and abs(own["Score"].mean - cutoffs[model]) <= _NEAR_SDS * own["Score"].within_lab.value
    }
    nearest = min(scores, key=lambda name: abs(scores[name].mean - cutoffs[model]), default=None)
    band = float(f"{BAND_SDS * scores[nearest].within_lab.value:.3g}") if nearest else None
    words = f"{band:g} on either side of the cut-off: {BAND_SDS} within-lab SDs of {nearest}" if band else ""
    needs = f"Not set. It needs a material near the cut-off with {_FEWEST_FOR_A_BAND} or more results, all scored."
    facts = [("Model", model), ("Inconclusive band", words or needs)]
    if others := len(named) - sum(map(len, materials.values())):
        facts.append(("Left out", f"{counted(others, 'result')} of earlier models"))
    sections = [_section(name, own, found[name]) for name, own in materials.items()]
    document = Document("Precision", model, [Section("Summary", facts=facts), *sections], is_example, signed=True)
    proposal = None
    if band and not is_example:
        change = band_words(model, band)
        proposal = Proposal("Use this band…", change, lambda settings: {"bands": settings.bands | {model: band}})
    return Analysed(document, {"model": model, "band": band, "materials": found}, {}, proposal)


def _section(name: str, own: Sequence[Observation], found: dict[str, Precision]) -> Section:
    calls = Counter(each.call.word for each in own).most_common()
    facts = [
        ("Design", f"{counted(len(own), 'result')} in {counted(len({each.run for each in own}), 'run')}"),
        ("Calls that agree", f"{calls[0][1]} of {len(own)} ({', '.join(f'{n} {word}' for word, n in calls)})"),
    ]
    rows: list[tuple[Value, ...]] = [
        (measured, each.count, each.mean, *(f"{sd.value:.3g} ({sd.low:.3g}–{sd.high:.3g})" for sd in sds))
        for measured, each in found.items()
        for sds in [(each.repeatability, each.within_lab)]
    ]
    return Section(name, "" if found else _TO_ADD, facts, tables=[Table(f"SDs of {name}", _HEADER, rows)])
