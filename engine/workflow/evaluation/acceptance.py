"""The one rule by which a trained or validated model is kept. A lab may tighten it, and never loosen it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from engine.core.errors import counted
from engine.core.options import Choices, Option
from engine.domain.cohort import Group
from engine.domain.document import Section, Table, Value, shown
from engine.domain.model import Reference
from engine.domain.performance import Performance
from engine.domain.sample import Sample
from engine.domain.sample_info import Diagnosis
from engine.stats.intervals import Interval, patients_for_precision
from engine.workflow.evaluation.confounding import Confounder, confounders
from engine.workflow.evaluation.enrolment import FEWEST_PATIENTS

FEWEST_FOR_SIMULATED_WEIGHTS = 30

CONFIDENCE = Option("confidence", "The AUC clears 0.5 with confidence", 0.99, low=0.99, high=0.99999)
MIN_SENSITIVITY = Option("min_sensitivity", "Sensitivity, at least", 0.6, low=0.6, high=1)
MIN_SPECIFICITY = Option("min_specificity", "Specificity, at least", 0.6, low=0.6, high=1)
MAX_NO_CALL = Option("max_no_call", "Share with no call, at most", 0.25, "Of either diagnosis.", high=0.25)
PRECISION = Option(
    "precision", "Wanted precision, ±", 0.1, "The report says how many patients that takes.", low=0.005, high=0.3
)
CONSEQUENCES = Option("consequences", "Columns that follow from the disease", "", "Headers, separated by commas")
OPTIONS = (CONFIDENCE, MIN_SENSITIVITY, MIN_SPECIFICITY, MAX_NO_CALL, PRECISION, CONSEQUENCES)


def confounders_of(group: Group[Sample], choices: Choices) -> list[Confounder]:
    return confounders(group, re.split("[,;]", choices.text(CONSEQUENCES)))


def inseparable(found: Sequence[Confounder]) -> str:
    """Why no analysis of this cohort could keep a model; "" if one could."""
    for each in found:
        if not each.shared.any():
            return (
                f"Cancer and benign samples never share their {each.name}, so a model could not be told from one that "
                f"only detects that. {each.remedy}"
            )
    return ""


def rule_facts(choices: Choices, fewest: int, found: Sequence[Confounder]) -> list[tuple[str, str]]:
    """For before the run."""
    rule = (
        f"There are {fewest} patients of each diagnosis; "
        f"the AUC's {100 * choices.number(CONFIDENCE):g}% interval clears "
        f"0.5; sensitivity is not clearly under {choices.number(MIN_SENSITIVITY):.0%}, nor specificity under "
        f"{choices.number(MIN_SPECIFICITY):.0%}; at most {choices.number(MAX_NO_CALL):.0%} of either diagnosis gets no "
        "call; and no test set contradicts it."
    )
    facts = [("A model is kept if", rule)]
    for each in found:
        within = (
            f"The AUC is judged within its strata, on the {counted(int(each.shared.sum()), 'sample')} that share one."
        )
        facts.append(("Goes with the diagnosis", f"{each.name[0].upper()}{each.name[1:]}. {within}"))
    return facts if found else [*facts, ("Goes with the diagnosis", "Nothing that UroCall can see")]


@dataclass(frozen=True)
class Criterion:
    name: str
    needed: str
    found: str
    met: bool
    otherwise: str  # why no model is kept


def criteria_table(title: str, criteria: Sequence[Criterion]) -> Table:
    rows: list[tuple[Value, ...]] = [(c.name, c.needed, c.found, "Met" if c.met else "Not met") for c in criteria]
    return Table(title, ("", "Needed", "Found", "State"), rows)


@dataclass(frozen=True)
class Acceptance:
    choices: Choices
    performance: Performance[Sample]
    uncalled: Sequence[Diagnosis]  # of each intended patient's sample that gets no call, in the figures or not
    tried: Sequence[Diagnosis]  # of all intended patients' samples
    fewest: int = FEWEST_PATIENTS
    test: Performance[Sample] | None = None

    @cached_property
    def confounders(self) -> list[Confounder]:
        return confounders_of(self.performance.group, self.choices)

    @cached_property
    def _within(self) -> list[tuple[Confounder, Interval]]:
        found = [(each, self.performance.auc_within(each.strata)) for each in self.confounders if each.shared.any()]
        return sorted(found, key=lambda pair: pair[1].value)

    @property
    def headline(self) -> tuple[str, Interval]:
        """The AUC to go by, after the words that qualify it."""
        if not self._within:
            return "", self.performance.auc
        return f" within strata of {self._within[0][0].name}", self._within[0][1]

    def with_headline(self, reference: Reference) -> Reference:
        within, area = self.headline
        return replace(reference, auc=area, origin=reference.origin + (f" The AUC is{within}." if within else ""))

    def headline_facts(self, name: str) -> list[tuple[str, str]]:
        within, area = self.headline
        overall = [("Over all samples", str(self.performance.auc))] if within else []
        return [(f"{name}{within} (95% CI)", str(area)), *overall]

    @cached_property
    def criteria(self) -> list[Criterion]:
        return [*self._on_patients(), *self._on_chance(), *self._on_rates(), *self._on_test_set()]

    @property
    def obstacle(self) -> str:
        """Why no model is kept; "" if one is."""
        return next((each.otherwise for each in self.criteria if not each.met), "")

    def _on_patients(self) -> Iterator[Criterion]:
        if why := inseparable(self.confounders):
            yield Criterion("Strata with both diagnoses", "At least one", "None", False, why)
        cancer, benign = (self.performance.group.patient_count(side) for side in (True, False))
        found = f"{cancer} with cancer and {benign} benign"
        why = f"Keeping this model needs {self.fewest} scored patients of each diagnosis; there are {found}."
        yield Criterion("Patients", f"{self.fewest} of each diagnosis", found, min(cancer, benign) >= self.fewest, why)
        most = self.choices.number(MAX_NO_CALL)
        for side in (Diagnosis.CANCER, Diagnosis.BENIGN):
            lost, tried = self.uncalled.count(side), self.tried.count(side)
            why = f"{lost} of the {tried} {side} samples get no call, which is over {most:.0%}. Mend the cause first."
            yield Criterion(f"No call, {side}", f"At most {most:.0%}", f"{lost} of {tried}", lost <= most * tried, why)

    def _on_chance(self) -> Iterator[Criterion]:
        confidence = self.choices.number(CONFIDENCE)
        level = f"{100 * confidence:g}%"
        overall = self.performance.auc_within(None, confidence)
        why = f"The AUC's {level} interval reaches 0.5, so this may do no better than chance, and no model is kept."
        yield Criterion(f"AUC ({level} CI)", "Clear of 0.5", str(overall), overall.low > 0.5, why)
        for each, _ in self._within:
            own = self.performance.auc_within(each.strata, confidence)
            why = (
                f"Among samples of like {each.name} this may do no better than chance, so no model is kept. "
                f"{each.remedy}"
            )
            yield Criterion(
                f"AUC within strata of {each.name} ({level} CI)", "Clear of 0.5", str(own), own.low > 0.5, why
            )

    def _rates(self, performance: Performance[Sample]) -> Iterator[tuple[str, float, Interval]]:
        if performance.group.labels.any():
            yield "sensitivity", self.choices.number(MIN_SENSITIVITY), performance.sensitivity
        if not performance.group.labels.all():
            yield "specificity", self.choices.number(MIN_SPECIFICITY), performance.specificity

    def _on_rates(self) -> Iterator[Criterion]:
        for name, least, own in self._rates(self.performance):
            why = f"At this cut-off the {name} is {own.percent}, clearly under {least:.0%}, so no model is kept."
            needed = f"Its 95% interval reaches {least:.0%}"
            yield Criterion(name.capitalize(), needed, own.percent, own.high >= least - 1e-9, why)

    def _on_test_set(self) -> Iterator[Criterion]:
        if not (test := self.test):
            return
        if fewer := min(test.group.patient_count(side) for side in (True, False)):
            is_large = fewer >= FEWEST_PATIENTS
            why = "On the test set it does no better than chance, so no model is kept."
            met = (test.auc.low if is_large else test.auc.value) > 0.5
            yield Criterion(
                "Test set: AUC (95% CI)", "Clear of 0.5" if is_large else "Over 0.5", str(test.auc), met, why
            )
        claimed = {name: own.value for name, _, own in self._rates(self.performance)}
        for name, least, own in self._rates(test):
            needed = f"At least {least:.0%}, or within reach of {claimed[name]:.0%}"
            why = f"On the test set the {name} is only {own.percent}, so no model is kept."
            met = own.value >= least or own.high >= claimed[name]
            yield Criterion(f"Test set: {name}", needed, own.percent, met, why)

    def section(self) -> Section:
        facts = [
            (f"Goes with the diagnosis: {each.name}", f"p = {shown(each.p)}. AUC within its strata (95% CI): {own}")
            for each, own in self._within
        ]
        reach = self.choices.number(PRECISION)
        cancer, benign = (patients_for_precision(own, reach) for *_, own in self._rates(self.performance))
        facts.append(
            (
                f"For both rates to ±{100 * reach:g} points",
                f"About {cancer:,} patients with cancer and {benign:,} benign",
            )
        )
        text = (
            "The rule was fixed before the run. "
            "Plate, run, lot, date, sex, age, the amount of material and the sheet's other columns were checked "
            "against the diagnosis."
        )
        return Section("Acceptance", text, facts, tables=[criteria_table("Acceptance rule", self.criteria)])
