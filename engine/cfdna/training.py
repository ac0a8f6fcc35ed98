"""Training the cfDNA ensemble, with the paper's comparison of its 15 combinations."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import cast

import numpy as np

from engine.arrays import Floats, Ints
from engine.assay import Context
from engine.cfdna import boosters, discovery, genome
from engine.cfdna.annotations import read_blacklist, read_marker_list
from engine.cfdna.ensemble import PART_NAMES, Booster, Ensemble, Part, combination_key
from engine.cfdna.findings import INPUTS, plain_parts
from engine.cfdna.quality import MAX_MISSING, quality
from engine.cfdna.samples import Genome
from engine.cfdna.tracks import Track, common_keys, value_matrix
from engine.charts import build
from engine.errors import InputError
from engine.evaluation.cohort import Cohort, Fitted, Group
from engine.evaluation.train import out_of_fold_reference
from engine.files.samplesheet import SampleInfo
from engine.jobs import Job
from engine.options import SEED, Choices, Option
from engine.reports.content import Section, Table, Value
from engine.results import Effect
from engine.stats.crossval import OutOfFold, cross_validate, patient_folds, repeated_folds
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
CNV_FEATURES = Option(
    "cnv_features",
    "CNV features",
    "bins",
    "The paper's 1 Mb bins, or arm-level measures, which carry over better between sites.",
    ("bins", "arms"),
)
BUILD = Option("build", "Genome build", "hg19", choices=("hg19", "hg38"))
MARKER_LIST = Option(
    "marker_list", "Marker list (BED)", "", "In place of discovery on the samples with set = markers.", is_file=True
)
SPECIFICITY = Option("specificity", "Specificity that sets the cut-off", 0.8, low=0.5, high=0.99)
REPEATS = Option("repeats", "Repeats of the 3-fold cross-validation", 10, low=1, high=100)
FOLDS = 3
_MOST_WINDOWS = 600_000


def _tracks(samples: Sequence[Genome], part: Part) -> list[Track]:
    return [track for sample in samples if (track := sample.windows if part == "methylation" else sample.bins)]


def _has(sample: Genome, info: SampleInfo, part: Part) -> bool:
    return bool(_tracks([sample], part)) if part in ("methylation", "cnv") else part in plain_parts(sample, info, ())


def _wanted(choices: Choices) -> Combination:
    return next((parts for parts in COMBINATIONS if combination_key(parts) == choices.text(PARTS)), tuple(PART_NAMES))


class EnsembleTrainer:
    options: tuple[Option, ...] = (
        PARTS,
        CNV_FEATURES,
        BUILD,
        MARKER_LIST,
        discovery.BLACKLIST,
        discovery.MAX_FDR,
        discovery.MIN_DIFFERENCE,
        SPECIFICITY,
        REPEATS,
        SEED,
    )

    def exclusions(
        self, samples: Sequence[Genome], infos: Mapping[str, SampleInfo], choices: Choices, context: Context
    ) -> dict[str, str]:
        reasons: dict[str, str] = {}
        urine = [sample for sample in samples if infos[sample.id].set != "markers"]
        # A part that most of the cohort lacks is left out of the model; one that a few lack leaves those few out.
        needed = [part for part in _wanted(choices) if 2 * sum(_has(s, infos[s.id], part) for s in urine) > len(urine)]
        usual = {
            part: np.median([t.keys.length for t in _tracks(urine, part)])
            for part in needed
            if part in ("methylation", "cnv")
        }
        for sample in samples:
            info = infos[sample.id]
            for flag in quality(sample, info, cast(genome.Build, choices.text(BUILD)), context.limits)[0]:
                if flag.effect is Effect.INVALID:
                    reasons.setdefault(sample.id, f"Invalid: {flag.code.replace('_', ' ')}")
            for part in cast(list[Part], ["methylation"]) if info.set == "markers" else needed:
                if not _has(sample, info, part):
                    reasons.setdefault(sample.id, f"No {INPUTS[part]}")
                elif (
                    info.set != "markers"
                    and part in usual
                    and _tracks([sample], part)[0].keys.length < (1 - context.limits.number(MAX_MISSING)) * usual[part]
                ):
                    reasons.setdefault(sample.id, "Invalid: low coverage")
        return reasons

    def fit(self, cohort: Cohort, choices: Choices, context: Context, job: Job) -> Fitted:
        group, seed, specificity = cohort.training, choices.whole(SEED), choices.number(SPECIFICITY)
        labels, blacklist = group.labels, read_blacklist(choices.text(discovery.BLACKLIST))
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
        inputs = _Inputs(cohort, available, blacklist, choices, job.part(0, 0.15, "Gathering features"))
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
            return [
                (mean(outer, parts), specificity_cutoff(mean(inner, parts)[~labels[rows]], specificity))
                for parts in (chosen, *options)
            ]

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
            f"XGBoost, depth 3, {boosters.ROUNDS} rounds. {inputs.origin}",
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
            parts={key: reference for key, reference in references.items() if reference.auc.low > 0.5},
        )


class _Inputs:
    """The training samples' features, and how to score each part from them."""

    def __init__(
        self, cohort: Cohort, parts: Sequence[Part], blacklist: tuple[tuple[int, int], ...], choices: Choices, job: Job
    ) -> None:
        group, seed = cohort.training, choices.whole(SEED)
        self.sections: list[Section] = []
        self.origin = ""
        self.fitters: dict[Part, boosters.Fitter] = {}
        self._values: dict[Part, Floats] = {}
        self._plain = _plain_scores(group, parts, blacklist)
        if "methylation" in parts:
            keys = self._markers(cohort, blacklist, choices, job)
            self._values["methylation"] = values = value_matrix(_tracks(group.samples, "methylation"), keys, job)
            self.fitters["methylation"] = boosters.screening_fitter(
                keys, values, group.labels, boosters.METHYLATION_ETA, seed, job
            )
        if "cnv" in parts:
            tracks = _tracks(group.samples, "cnv")
            keys = common_keys(tracks)
            keys = keys[
                genome.split_keys(keys, genome.BIN)[0] < genome.AUTOSOMES
            ]  # X and Y would teach it the patient's sex
            if len(keys) < 20:
                raise InputError(
                    "The samples share fewer than 20 autosomal bins. Check that the copy-number files are whole."
                )
            self._values["cnv"] = values = value_matrix(tracks, keys, job)
            by_arm = choices.text(CNV_FEATURES) == "arms"
            self.fitters["cnv"] = (
                boosters.arm_fitter(keys, values, group.labels, seed, job)
                if by_arm
                else boosters.screening_fitter(keys, values, group.labels, boosters.CNV_ETA, seed, job)
            )

    def _markers(self, cohort: Cohort, blacklist: tuple[tuple[int, int], ...], choices: Choices, job: Job) -> Ints:
        tumours, healthy = (
            _tracks(
                [s for s, label in zip(cohort.markers.samples, cohort.markers.labels, strict=True) if label == side],
                "methylation",
            )
            for side in (True, False)
        )
        if path := choices.text(MARKER_LIST):
            keys, self.origin = read_marker_list(path), "Markers from a given list"
        elif tumours or healthy:
            if min(len(tumours), len(healthy)) < discovery.FEWEST_EACH:
                raise InputError(
                    f"Marker discovery needs at least {discovery.FEWEST_EACH} cancer and {discovery.FEWEST_EACH} "
                    f"benign samples with set = markers; there are {len(tumours)} and {len(healthy)}."
                )
            found = discovery.discover(tumours, healthy, blacklist, choices, job)
            self.sections.append(discovery.discovery_section(found, len(tumours), len(healthy), bool(blacklist)))
            keys, self.origin = found.markers.keys, "Markers found on samples used for nothing else"
        else:
            keys, self.origin = (
                common_keys(_tracks(cohort.training.samples, "methylation")),
                "The table's own windows as markers",
            )
        keys = keys[
            ~genome.within_spans(keys, blacklist) & (genome.split_keys(keys, genome.WINDOW)[0] < genome.AUTOSOMES)
        ]
        if not 0 < len(keys) <= _MOST_WINDOWS:
            raise InputError(
                f"{self.origin}: {len(keys):,} windows, but training needs 1 to {_MOST_WINDOWS:,}. "
                "Give a marker list, or mark tumour "
                "tissue and healthy urine with set = markers and adjust the marker FDR."
            )
        self.origin += f" ({len(keys):,}), screened to the strongest {min(len(keys), boosters.SCREENED)}."
        return keys

    def held_out_scores(self, rows: Ints, held_out: Ints) -> dict[Part, Floats]:
        scores = {part: values[held_out] for part, values in self._plain.items()}
        for part, fit in self.fitters.items():
            booster, columns = fit(rows)
            scores[part] = booster.scores(self._values[part][np.ix_(held_out, columns)])
        return scores


def _plain_scores(group: Group, parts: Sequence[Part], blacklist: tuple[tuple[int, int], ...]) -> dict[Part, Floats]:
    known = [plain_parts(sample, info, blacklist) for sample, info in zip(group.samples, group.infos, strict=True)]
    return {part: np.array([each[part] for each in known]) for part in parts if all(part in each for each in known)}


def _test_scores(
    test: Group, fitted: Mapping[Part, Booster], parts: Sequence[Part], blacklist: tuple[tuple[int, int], ...]
) -> dict[Part, Floats]:
    if test.labels.all() or not test.labels.any():
        return {}
    complete = {part: b for part, b in fitted.items() if len(_tracks(test.samples, part)) == len(test.samples)}
    return _plain_scores(test, parts, blacklist) | {
        part: b.scores(value_matrix(_tracks(test.samples, part), b.wanted)) for part, b in complete.items()
    }


def _combination_section(
    tried: Mapping[Combination, OutOfFold], cohort: Cohort, test: Mapping[Combination, Floats]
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
        + " Global methylation and tumour fraction join in when every sample has them."
        * (len(tried) < len(COMBINATIONS)),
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
