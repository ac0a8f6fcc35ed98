"""Training the cfDNA ensemble, with the paper's comparison of its 15 combinations."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from typing import cast

import numpy as np

from engine.assays.cfdna import genome
from engine.assays.cfdna.ensemble import PART_NAMES, Booster, Ensemble, Part, combination_key
from engine.assays.cfdna.limits import MAX_MISSING
from engine.assays.cfdna.options import BLACKLIST, BUILD, MAX_FDR, MIN_DIFFERENCE
from engine.assays.cfdna.readers.annotations import read_blacklist
from engine.assays.cfdna.readings import KEY
from engine.assays.cfdna.samples import CfdnaSample, usual_noise
from engine.assays.cfdna.scoring.findings import INPUTS, plain_parts
from engine.assays.cfdna.scoring.quality import quality
from engine.assays.cfdna.tracks import value_matrix
from engine.assays.cfdna.training import boosters
from engine.assays.cfdna.training.inputs import CNV_FEATURES, MARKER_LIST, Inputs, plain_scores, tracks_of
from engine.charts import build
from engine.core.arrays import Floats, Ints
from engine.core.errors import InputError
from engine.core.jobs import Job
from engine.core.options import SEED, Choices, Option
from engine.domain.cohort import Cohort, Fitted, Group, out_of_fold_reference
from engine.domain.context import Context
from engine.domain.document import Section, Table, Value
from engine.domain.finding import why_invalid
from engine.domain.sample_info import SampleInfo
from engine.stats.crossval import OutOfFold, cross_validate, from_cutoff, patient_folds, repeated_folds, spread_of
from engine.stats.roc import auc, specificity_cutoff

Combination = tuple[Part, ...]
COMBINATIONS: list[Combination] = [parts for size in (1, 2, 3, 4) for parts in combinations(PART_NAMES, size)]

PARTS = Option(
    "parts",
    "Parts of the ensemble",
    "methylation+cnv",
    "“best” chooses among the 15, inside each fold.",
    ("best", *map(combination_key, COMBINATIONS)),
)
SPECIFICITY = Option("specificity", "Specificity that sets the cut-off", 0.8, low=0.5, high=0.99)
REPEATS = Option("repeats", "Repeats of the 3-fold cross-validation", 10, low=1, high=100)
FOLDS = 3
_GIVEN_MARKERS = (
    "The marker list was made outside the folds. If any of these samples helped to make it, the estimate is optimistic."
)


def _has(sample: CfdnaSample, info: SampleInfo, part: Part) -> bool:
    return bool(tracks_of([sample], part)) if part in ("methylation", "cnv") else part in plain_parts(sample, info, ())


def _wanted(choices: Choices) -> Combination:
    return next((parts for parts in COMBINATIONS if combination_key(parts) == choices.text(PARTS)), tuple(PART_NAMES))


class EnsembleTrainer:
    options: tuple[Option, ...] = (
        PARTS,
        CNV_FEATURES,
        BUILD,
        MARKER_LIST,
        BLACKLIST,
        MAX_FDR,
        MIN_DIFFERENCE,
        SPECIFICITY,
        REPEATS,
        SEED,
    )

    def exclusions(
        self, samples: Sequence[CfdnaSample], infos: Mapping[str, SampleInfo], choices: Choices, context: Context
    ) -> dict[str, str]:
        reasons: dict[str, str] = {}
        urine = [sample for sample in samples if infos[sample.id].set != "markers"]
        # A part that most of the cohort lacks is left out of the model; one that a few lack leaves those few out.
        needed = [part for part in _wanted(choices) if 2 * sum(_has(s, infos[s.id], part) for s in urine) > len(urine)]
        usual = {
            part: np.median([t.keys.length for t in tracks_of(urine, part)])
            for part in needed
            if part in ("methylation", "cnv")
        }
        for sample in samples:
            info = infos[sample.id]
            if why := why_invalid(
                quality(sample, info, cast(genome.Build, choices.text(BUILD)), context.limits(KEY))[0]
            ):
                reasons.setdefault(sample.id, why)
            for part in cast(list[Part], ["methylation"]) if info.set == "markers" else needed:
                if not _has(sample, info, part):
                    reasons.setdefault(sample.id, f"No {INPUTS[part]}")
                elif (
                    info.set != "markers"
                    and part in usual
                    and tracks_of([sample], part)[0].keys.length
                    < (1 - context.limits(KEY).number(MAX_MISSING)) * usual[part]
                ):
                    reasons.setdefault(sample.id, "Invalid: low coverage")
        return reasons

    def fit(self, cohort: Cohort[CfdnaSample], choices: Choices, context: Context, job: Job) -> Fitted:
        group, seed, specificity = cohort.training, choices.whole(SEED), choices.number(SPECIFICITY)
        labels, blacklist = group.labels, read_blacklist(choices.text(BLACKLIST))
        available = [
            part
            for part in PART_NAMES
            if all(_has(s, i, part) for s, i in zip(group.samples, group.infos, strict=True))
        ]
        wanted = tuple(part for part in _wanted(choices) if part in available)
        if not wanted:
            raise InputError(
                f"The samples have none of the parts asked for ({choices.text(PARTS)}). "
                "Add their files, or choose other parts."
            )
        inputs = Inputs(cohort, available, wanted, blacklist, choices, job.part(0, 0.15, "Gathering features"))
        available = inputs.parts
        options = [parts for parts in COMBINATIONS if set(parts) <= set(available)]
        searching = choices.text(PARTS) == "best"

        def mean(scores: Mapping[Part, Floats], parts: Combination) -> Floats:
            return np.mean([scores[part] for part in parts], axis=0)  # type: ignore[no-any-return]

        def learn(rows: Ints, held_out: Ints) -> list[tuple[Floats, float]]:
            # The cut-offs, and the choice among the combinations, come from folds inside this fold.
            inner = {part: np.zeros(len(rows)) for part in available}
            for known, unseen in patient_folds(labels[rows], group.patients[rows], FOLDS, seed):
                for part, scores in inputs.held_out_scores(rows[known], rows[unseen]).items():
                    inner[part][unseen] = scores
            outer = inputs.held_out_scores(rows, held_out)
            chosen = max(options, key=lambda parts: auc(labels[rows], mean(inner, parts))) if searching else wanted
            each = {
                parts: (mean(outer, parts), specificity_cutoff(mean(inner, parts)[~labels[rows]], specificity))
                for parts in options
            }
            return [from_cutoff(*each[chosen], mean(inner, chosen)) if searching else each[chosen], *each.values()]

        folds = repeated_folds(labels, group.patients, FOLDS, choices.whole(REPEATS), seed)
        honest, *each = cross_validate(learn, labels, folds, job.part(0.15, 0.97, "Cross-validating"))
        tried = dict(zip(options, each, strict=True))
        best = max(options, key=lambda parts: float(np.mean(tried[parts].aucs)))
        final = best if searching else wanted
        fitted = {part: fit(np.arange(len(labels)))[0] for part, fit in inputs.fitters.items()}
        kept = {part: boosters.checked(booster, INPUTS[part]) for part, booster in fitted.items() if part in final}
        ensemble = Ensemble(
            cast(genome.Build, choices.text(BUILD)), final, kept.get("methylation"), kept.get("cnv"), blacklist
        )
        ensemble = replace(ensemble, noise=usual_noise(group.samples, ensemble.noise))

        origin = f"Set at {specificity:.0%} specificity on out-of-fold scores."
        cutoffs = {
            parts: specificity_cutoff(folded.scores[folded.typical][~labels], specificity)
            for parts, folded in tried.items()
        }
        references = {
            combination_key(parts): out_of_fold_reference(tried[parts], group, cutoffs[parts], origin)
            for parts in options
            if set(parts) < set(final)
        }
        if searching:
            honest = honest.placed(cutoffs[final], spread_of(tried[final].scores))
        lacking = [PART_NAMES[part] for part in _wanted(choices) if part not in wanted and not searching]
        test = _test_scores(cohort.test, fitted, available, blacklist)
        return Fitted(
            parameters=ensemble,
            inputs=describe_inputs(ensemble),
            selected=final,
            known_inputs=made_up_rows(ensemble),
            honest=honest,
            cutoff=cutoffs[final],
            cutoff_origin=origin,
            method=f"The mean of: {', '.join(PART_NAMES[part] for part in final)}. "
            f"XGBoost, depth 3, {boosters.ROUNDS} rounds. {inputs.origin}"
            + (
                f" Asked for, but left out because half the samples or more lack it: {', '.join(lacking)}."
                if lacking
                else ""
            ),
            caveat=_GIVEN_MARKERS if choices.text(MARKER_LIST) and "methylation" in final else "",
            optimistic=[
                (
                    "By the paper's protocol (optimistic)",
                    f"Mean cross-validated AUC {np.mean(tried[best].aucs):.3f} for {combination_key(best)}, "
                    f"picked as the best of {len(options)}",
                )
            ],
            sections=[
                *inputs.sections,
                _combination_section(
                    tried, cohort, {parts: mean(test, parts) for parts in options if set(parts) <= set(test)}
                ),
            ],
            parts={
                key: reference for key, reference in references.items() if reference.auc and reference.auc.low > 0.5
            },
        )


def _test_scores(
    test: Group[CfdnaSample],
    fitted: Mapping[Part, Booster],
    parts: Sequence[Part],
    blacklist: tuple[tuple[int, int], ...],
) -> dict[Part, Floats]:
    if test.labels.all() or not test.labels.any():
        return {}
    complete = {part: b for part, b in fitted.items() if len(tracks_of(test.samples, part)) == len(test.samples)}
    return plain_scores(test, parts, blacklist) | {
        part: b.scores(value_matrix(tracks_of(test.samples, part), b.wanted)) for part, b in complete.items()
    }


def _combination_section(
    tried: Mapping[Combination, OutOfFold], cohort: Cohort[CfdnaSample], test: Mapping[Combination, Floats]
) -> Section:
    labels = cohort.training.labels
    ranked = sorted(tried, key=lambda parts: -float(np.mean(tried[parts].aucs)))
    rows: list[tuple[Value, ...]] = [
        (
            combination_key(parts),
            float(np.mean(tried[parts].aucs)),
            float(np.std(tried[parts].aucs)),
            float(tried[parts].positive[:, labels].mean()),
            float(1 - tried[parts].positive[:, ~labels].mean()),
            auc(cohort.test.labels, test[parts]) if parts in test else None,
        )
        for parts in ranked
    ]
    singles = {
        PART_NAMES[parts[0]]: folded.scores[folded.typical] for parts, folded in tried.items() if len(parts) == 1
    }
    areas = {combination_key(parts): float(np.mean(tried[parts].aucs)) for parts in ranked}
    return Section(
        "Combinations of the parts",
        "Each is the plain mean of its parts. Picking the top row and quoting its figure is optimistic."
        + (
            " Global methylation and tumour fraction join in when every sample has them."
            if len(tried) < len(COMBINATIONS)
            else ""
        ),
        charts=[
            build.roc_chart("Each part alone, out of fold", labels, singles),
            build.bar_chart("Cross-validated AUC", "Mean AUC", areas),
        ],
        tables=[
            Table(
                "Combinations",
                ("Parts", "Mean AUC", "SD over repeats", "Sensitivity", "Specificity", "Test-set AUC"),
                rows,
            )
        ],
    )


def describe_inputs(ensemble: Ensemble) -> tuple[str, ...]:
    sizes = {"methylation": "marker windows of 300 bp", "cnv": "bins of 1 Mb"}
    return tuple(
        f"{len(b.keys):,} {sizes[part]} ({ensemble.build})" if (b := ensemble.booster(part)) else PART_NAMES[part]
        for part in ensemble.parts
    )


def made_up_rows(ensemble: Ensemble) -> Floats:
    random = np.random.default_rng(0)
    columns = []
    for part in ensemble.parts:
        booster = ensemble.booster(part)
        typical = np.array(booster.healthy if booster else [0.2])
        wave = np.sin(np.arange(len(typical)) / 25) * np.array([[0], [0.02], [0.25]])
        columns.append(typical + wave + random.normal(0, 0.05, wave.shape))
    return np.hstack(columns)
