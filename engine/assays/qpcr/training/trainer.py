"""Training a marker panel, with the paper's analyses of it."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from engine.assays.qpcr.markers import BASELINE_PANEL, marker_name
from engine.assays.qpcr.panel import CUTOFF, Kind, Panel
from engine.assays.qpcr.psa import in_grey_zone, psa_level
from engine.assays.qpcr.samples import QpcrSample
from engine.assays.qpcr.scoring.quality import Quality
from engine.assays.qpcr.training import comparison, single_markers
from engine.assays.qpcr.training.classifiers import NAMES
from engine.assays.qpcr.training.comparison import BASELINE, SELECTED
from engine.assays.qpcr.training.patient_scores import patient_section
from engine.assays.qpcr.training.selection import (
    INNER_FOLDS,
    Data,
    Elimination,
    eliminate,
    fit_panel,
    made_up_rows,
    tune,
)
from engine.assays.qpcr.wells import KEY
from engine.charts import build
from engine.core.arrays import Floats, Ints
from engine.core.errors import InputError, listed
from engine.core.jobs import Job
from engine.core.options import SEED, Choices, Option
from engine.domain.cohort import Cohort, Fitted, Group
from engine.domain.context import Context
from engine.domain.document import Section, Table
from engine.domain.finding import why_invalid
from engine.domain.patient import Sex
from engine.domain.sample_info import SampleInfo
from engine.stats.crossval import cross_validate, repeated_folds
from engine.stats.roc import auc

CLASSIFIER = Option("classifier", "Classifier", "boosting", choices=tuple(NAMES))
SELECT = Option("select", "Choose markers by recursive elimination", True)
COMPARE = Option("compare", "Compare all six classifiers (slow)", False)
MARKERS = Option("markers", "Markers to use", "", "Separated by commas. Empty: all that most samples have.")
REPEATS = Option("repeats", "Repeats of the 5-fold cross-validation", 5, low=1, high=100)
CUTOFF_ORIGIN = "Fixed in advance, as in the paper."
_MOST_MARKERS = 1000


def _markers(samples: Sequence[QpcrSample], choices: Choices, context: Context) -> list[str]:
    times = Counter(name for sample in samples for name in sample.markers)
    asked = [
        marker_name(name.strip(), context.settings.aliases)
        for name in re.split("[,;]", choices.text(MARKERS))
        if name.strip()
    ]
    if unknown := [name for name in asked if name not in times]:
        raise InputError(f"No sample has {listed(unknown)}. The markers are {listed(sorted(times), 30)}.")
    names = sorted(set(asked) or (name for name, count in times.items() if count >= 0.8 * len(samples)))
    if samples and not 0 < len(names) <= _MOST_MARKERS:
        raise InputError(
            f"Training needs 1 to {_MOST_MARKERS:,} markers that most samples share; there are "
            f"{len(names):,}. Name the markers to use."
        )
    return names


class PanelTrainer:
    options: tuple[Option, ...] = (CLASSIFIER, SELECT, COMPARE, MARKERS, REPEATS, SEED)

    def exclusions(
        self, samples: Sequence[QpcrSample], infos: Mapping[str, SampleInfo], choices: Choices, context: Context
    ) -> dict[str, str]:
        names = _markers(samples, choices, context)
        reasons = {sample.id: "A woman" for sample in samples if infos[sample.id].patient.sex is Sex.FEMALE}
        for sample in samples:
            if lacking := [name for name in names if name not in sample.markers]:
                reasons.setdefault(sample.id, f"Invalid: {listed(lacking, 3)} missing")
            if why := why_invalid(Quality(sample, names, context.limits(KEY)).flags):
                reasons.setdefault(sample.id, why)
        return reasons

    def fit(self, cohort: Cohort[QpcrSample], choices: Choices, context: Context, job: Job) -> Fitted:
        group, seed = cohort.training, choices.whole(SEED)
        kind = next(kind for kind in NAMES if kind == choices.text(CLASSIFIER))
        names = [
            name for name in _markers(group.samples, choices, context) if all(name in s.values for s in group.samples)
        ]
        data = Data(
            names, np.array([[s.values[name] for name in names] for s in group.samples]), group.labels, group.patients
        )
        selecting, comparing = choices.ticked(SELECT) and len(names) > 1, choices.ticked(COMPARE)
        core = job.part(0, 0.12 if comparing else 0.8)

        def learn(rows: Ints, held_out: Ints) -> list[tuple[Floats, float]]:
            known = data.rows(rows)
            kept = eliminate(known, known.folds(INNER_FOLDS, seed), job.quiet(), 1).selected if selecting else names
            panel = fit_panel(tune(kind, known.markers(kept), seed, job), known.markers(kept), True, seed, job)
            return [(panel.scores(data.markers(kept).values[held_out]), CUTOFF)]

        folds = repeated_folds(data.labels, data.patients, 5, choices.whole(REPEATS), seed)
        (honest,) = cross_validate(learn, data.labels, folds, core.part(0, 0.6, "Cross-validating"))
        elimination = (
            eliminate(data, comparison.one_out(data, seed), core.part(0.6, 0.95, "Eliminating markers"))
            if selecting
            else None
        )
        chosen = data.markers(elimination.selected if elimination else names)
        recipe = tune(kind, chosen, seed, job)
        panel = fit_panel(recipe, chosen, not any(sample.normalised for sample in group.samples), seed, job)
        if panel.from_ct:
            panel = _with_detection_rates(panel, group.samples)
        sections = [
            single_markers.marker_section(data, core.part(0.95, 1, "Testing single markers")),
            _panel_section(panel, chosen, elimination, _unused_markers(group, names, choices)),
        ]

        rest = job.part(0.12 if comparing else 0.8, 1, "Comparing panels")
        kinds = [kind, *(other for other in NAMES if comparing and other != kind)]
        panels = {SELECTED: chosen.names, BASELINE: [name for name in BASELINE_PANEL if name in names]}
        panels = {title: markers for title, markers in panels.items() if markers}
        trials = comparison.run_trials(kinds, data, panels, seed, rest.part(0, 0.55))
        strongest = dict(list(single_markers.rising(data).items())[:1])
        held_out = [group.samples[at].id for at in comparison.held_out_split(data, seed)[1]]
        sections += [
            comparison.comparison_section("Panels and classifiers", data, trials, strongest),
            patient_section(held_out, trials),
            comparison.margin_section(data, trials),
        ]
        sections.append(_grey_zone(group, data, kinds, panels, seed, rest.part(0.55, 0.85 if comparing else 1)))
        sections.append(
            single_markers.classifier_section(data, seed, rest.part(0.85, 1))
            if comparing
            else single_markers.NOT_COMPARED
        )

        main = trials[SELECTED, kind]
        settings = ", ".join(f"{name} {value:g}" for name, value in recipe.settings.items())
        return Fitted(
            parameters=panel,
            inputs=tuple(chosen.names),
            selected=tuple(chosen.names),
            known_inputs=made_up_rows(panel),
            honest=honest,
            cutoff=CUTOFF,
            cutoff_origin=CUTOFF_ORIGIN,
            method=f"{NAMES[kind]} ({settings}) on {len(chosen.names)} of {len(names)} markers, min-max "
            "scaled, with balanced class weights.",
            optimistic=[
                (
                    "By the paper's protocol (optimistic)",
                    f"AUC {auc(main.test_labels, main.test_scores):.3f} on a 75/25 split; accuracy "
                    f"{main.k_fold_accuracy:.3f} by K-fold "
                    f"and {main.one_out_accuracy:.3f} by leave-one-out, with markers chosen on the whole cohort",
                )
            ],
            sections=sections,
        )


def _with_detection_rates(panel: Panel, samples: Sequence[QpcrSample]) -> Panel:
    markers = (
        replace(marker, detected=round(sum(bool(s.markers[marker.name].cts) for s in samples) / len(samples), 3))
        for marker in panel.markers
    )
    return replace(panel, markers=tuple(markers))


def _unused_markers(group: Group[QpcrSample], names: Sequence[str], choices: Choices) -> list[tuple[str, str]]:
    dropped = sorted({name for sample in group.samples for name in sample.markers} - set(names))
    why = "Not asked for" if choices.text(MARKERS) else "Left out, as too many samples lack them"
    baseline = listed([name for name in BASELINE_PANEL if name in names]) or "None of its markers was used"
    facts = [(BASELINE, baseline)]
    if dropped:
        facts.append((why, listed(dropped, 40)))
    return facts


def _panel_section(
    panel: Panel, data: Data, elimination: Elimination | None, facts: Sequence[tuple[str, str]]
) -> Section:
    shares = (
        abs(panel.contributions(data.values[:: 1 + len(data.values) // 200])[0]).mean(axis=0)
        if len(data.names) <= 100
        else None
    )
    importance = (
        dict(sorted(zip(data.names, shares.tolist(), strict=True), key=lambda item: -item[1]))
        if shares is not None
        else {}
    )
    charts = [
        build.bar_chart(
            "Feature importance", "Mean absolute contribution to the score", dict(list(importance.items())[:14])
        )
    ]
    tables = [Table("Feature importance", ("Marker", "Mean absolute contribution"), list(importance.items()), shown=0)]
    if elimination:
        charts.insert(
            0,
            build.line_chart(
                "Recursive elimination",
                "Markers",
                "Leave-one-out",
                elimination.sizes,
                {"AUC": elimination.aucs, "Accuracy": elimination.accuracies},
            ),
        )
        tables.append(
            Table(
                "Recursive elimination",
                ("Markers", "Accuracy", "AUC"),
                list(zip(elimination.sizes, elimination.accuracies, elimination.aucs, strict=True)),
                shown=0,
            )
        )
    return Section("The panel", facts=[("Markers", listed(data.names, 40)), *facts], charts=charts, tables=tables)


def _grey_zone(
    group: Group[QpcrSample], data: Data, kinds: Sequence[Kind], panels: Mapping[str, list[str]], seed: int, job: Job
) -> Section:
    inside = np.array([in_grey_zone(info) for info in group.infos])
    zone = data.rows(inside)
    if min(len(set(zone.patients[zone.labels == side])) for side in (True, False)) < 8:
        return Section(
            "PSA grey zone", "Needs at least 8 patients of each diagnosis with a PSA of 3–10 ng/mL in the sample sheet."
        )
    psa = np.array([psa_level(info) for info in group.infos if in_grey_zone(info)], dtype=float)
    return comparison.comparison_section(
        "PSA grey zone", zone, comparison.run_trials(kinds, zone, panels, seed, job), {"PSA": psa}
    )
