"""Scoring one cfDNA sample with an ensemble."""

from collections.abc import Mapping, Sequence

import numpy as np

from engine.assays.cfdna.ensemble import PART_NAMES, Ensemble, MarkerWatch, Part, combination_key
from engine.assays.cfdna.limits import MAX_MISSING
from engine.assays.cfdna.samples import CfdnaSample
from engine.assays.cfdna.scoring import pictures
from engine.assays.cfdna.scoring.gaps import score_range
from engine.assays.cfdna.scoring.negatives import Objections
from engine.assays.cfdna.scoring.quality import quality
from engine.assays.cfdna.sheet_fields import mutation_of
from engine.core.arrays import Floats
from engine.core.errors import listed
from engine.core.options import Choices
from engine.domain.finding import Check, Doubt, Effect, Finding, Flag, SecondResult, Status
from engine.domain.model import WHOLE, Model
from engine.domain.sample_info import SampleInfo

INPUTS: dict[Part, str] = {
    "methylation": "methylation",
    "cnv": "copy number",
    "global": "global methylation",
    "fraction": "tumour fraction",
}


def plain_parts(sample: CfdnaSample, info: SampleInfo, blacklist: tuple[tuple[int, int], ...]) -> dict[Part, float]:
    """The two parts that need no booster, where they are known."""
    level, fraction = sample.global_methylation(info, blacklist), sample.measure("tumour_fraction", info)
    known: dict[Part, float | None] = {"global": None if level is None else 1 - level, "fraction": fraction}
    return {part: value for part, value in known.items() if value is not None}


def assess(sample: CfdnaSample, info: SampleInfo, model: Model, limits: Choices) -> Finding:
    ensemble = model.typed(Ensemble)
    flags, checks = quality(sample, info, ensemble.build, limits)
    comparable = not {"wrong_genome", "wrong_bin_size"} & {flag.code for flag in flags}
    scores = plain_parts(sample, info, ensemble.blacklist)
    features = {
        "Tumour fraction": scores.get("fraction"),
        "Global methylation": 1 - scores["global"] if "global" in scores else None,
    }
    charts = [pictures.copy_number_chart(sample.bins)] if sample.bins else []
    present = set(scores)
    gaps: list[tuple[str, float, float]] = []  # what a part lacks, and how far its score may be lower or higher
    most_missing = limits.number(MAX_MISSING)
    for part in ensemble.parts:
        booster, track = ensemble.booster(part), sample.windows if part == "methylation" else sample.bins
        if not (booster and track and comparable):
            continue
        present.add(part)
        values = track.at(booster.wanted)
        missing, regions = int(np.isnan(values).sum()), "marker windows" if part == "methylation" else "bins"
        lacking = f"{missing:,} of the model's {len(values):,} {regions}"
        status = Status.FAILED if missing > most_missing * len(values) else Status.PASSED
        checks.append(
            Check(
                f"Coverage of {regions}",
                f"{len(values) - missing:,} of {len(values):,}",
                f"At least {1 - most_missing:.0%}",
                status,
            )
        )
        if status is Status.FAILED:
            flags.append(
                Flag(
                    "low_coverage",
                    f"{lacking} have no value. Sequence deeper, or check that the file is whole.",
                    Effect.INVALID,
                )
            )
            continue
        features[PART_NAMES[part]] = scores[part] = float(booster.scores(values[None])[0])
        if missing:
            flags.append(Flag("imputed", f"{lacking} have no value, and took the healthy median.", Effect.NOTE))
            lowest, highest = score_range(booster, part, values)
            gaps.append((lacking, lowest - scores[part], highest - scores[part]))
        if part == "methylation":
            charts.insert(0, pictures.methylation_chart(values, np.array(booster.healthy)))

    facts = []
    if (watch := ensemble.watch) and watch.healthy and sample.windows and comparable:
        values = sample.windows.at(np.array(watch.keys))
        facts.append(("Marker methylation", _against_healthy_range(watch, values, most_missing)))
        charts.append(pictures.methylation_chart(values, np.array(watch.healthy)))

    used = [part for part in ensemble.parts if part in present]
    absent = listed(INPUTS[part] for part in ensemble.parts if part not in present)
    key = combination_key(used) if absent else WHOLE
    if comparable and key not in model.card.references:
        wanted = absent or "other inputs than it was validated with"
        flags.append(
            Flag(
                "input_missing",
                f"The model needs {wanted}. Add this sample's other files, or pair them with it.",
                Effect.INVALID,
            )
        )
    elif comparable and absent:
        flags.append(
            Flag(
                "partial_model",
                f"No {absent} for this sample. It was scored on {listed(INPUTS[p] for p in used)} alone, "
                "with that score's own cut-off and ROC.",
            )
        )
    shares = {PART_NAMES[part]: scores[part] / len(used) for part in used if part in scores}
    mutation = mutation_of(info)
    score = sum(shares.values()) if shares else None
    doubts = _gap_doubts(score, gaps, len(used)) if score is not None and gaps else ()
    if score is not None and not any(flag.effect.blocks for flag in flags):
        objections = _objections(sample, model, score, key, scores, most_missing)
        doubts += tuple(objections.doubts)
        facts += objections.facts
    return Finding(
        sample=sample.id,
        sources=sample.sources,
        score=score,
        doubts=doubts,
        part=key,
        flags=tuple(flags),
        checks=tuple(checks),
        features={name: value for name, value in features.items() if value is not None},
        contributions=shares,
        two_sided=False,
        baseline=f"The score is the mean of its parts: each bar is a part ÷ {len(used)}."
        if len(ensemble.parts) > 1
        else "",
        facts=tuple(facts),
        pictures=tuple(charts),
        adjustments=sample.adjustments,
        second_result=None if mutation is None else SecondResult("Mutation result", mutation),
    )


def _objections(
    sample: CfdnaSample, model: Model, score: float, key: str, parts: Mapping[Part, float], most_missing: float
) -> Objections:
    objections, references = Objections(score), model.card.references
    if references[key].is_positive(score):
        return objections
    objections.weigh_noise(sample, model, references.get("cnv", references[key]).cutoff)
    objections.weigh_tumour_fraction(parts.get("fraction"))
    if (watch := model.typed(Ensemble).watch) and watch.healthy and sample.windows:
        objections.weigh_methylation(watch, sample.windows.at(np.array(watch.keys)), most_missing)
    return objections


def _against_healthy_range(watch: MarkerWatch, values: Floats, most_missing: float) -> str:
    if np.isnan(values).mean() > most_missing:
        return "Too few of the marker windows have a value."
    shift, (low, high) = watch.shift(values), watch.healthy_range
    side = "above" if shift > high else "below" if shift < low else "within"
    change = f"{shift:+.1%}".replace("-", "−")
    return (
        f"{change} towards tumour, {side} this lab's healthy range of {watch.shown_range}. It is not part of the score."
    )


def _gap_doubts(score: float, gaps: Sequence[tuple[str, float, float]], parts: int) -> tuple[Doubt, ...]:
    lacking, down, up = zip(*gaps, strict=True)
    subject = f"what is missing ({' and '.join(lacking)})"
    next_step = "sequence deeper, or check that the files are whole"
    return (Doubt(subject, next_step, score + sum(down) / parts, score + sum(up) / parts),)
