"""Whether a lab's own cancers show that it can detect cancer with a fixed model."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from engine.core.arrays import Floats
from engine.core.options import Choices, Option
from engine.domain.cohort import Group
from engine.domain.document import Section
from engine.domain.model import Model, ModelState
from engine.domain.past import Look
from engine.domain.sample import Sample
from engine.stats.auc_intervals import auc_interval
from engine.stats.intervals import Interval, wilson_brown
from engine.workflow.evaluation.acceptance import Criterion, confounders_of, criteria_table, inseparable
from engine.workflow.evaluation.confounding import Confounder
from engine.workflow.evaluation.enrolment import FEWEST_PATIENTS, Pool

RECOMMENDED_CANCERS = 20
FEWEST_BATCHES = 3
_MOST_WORK_UP_RATIO = 1.25
ONE_EACH = Option("one_each", "Each sample is from a different patient", False, "For a sheet with no patient column.")


def confidence_at(look: int) -> float:
    """Each look gives a dead assay another chance. At 2.5% ÷ look², all of them together give it 4.1%."""
    return 1 - 0.05 / look**2


def design_criteria(pool: Pool, group: Group[Sample], choices: Choices) -> Iterator[Criterion]:
    """What any cohort must meet for its model to be Verified."""
    batches = [sample.plate or info.run for sample, info in zip(group.samples, group.infos, strict=True)]
    count, is_shown = len(set(batches) - {""}), 2 * batches.count("") <= len(batches)
    why = (
        f"It takes {FEWEST_BATCHES} plates or batches to show that the cut-off holds from one to the next, "
        f"and these samples come from {count}. Put both diagnoses in each."
    )
    found = str(count) if is_shown else "The files do not show them"
    met = count >= FEWEST_BATCHES or not is_shown
    yield Criterion("Plates or batches", f"At least {FEWEST_BATCHES}", found, met, why)
    is_known = choices.ticked(ONE_EACH) or not pool.patients_question
    said = "By the sample sheet" if all(info.patient.id for info in group.infos) else "As the lab says"
    why = "The sheet does not say whose each sample is. Add a patient column, or give --set one_each=yes."
    yield Criterion("One sample a patient", "Known", said if is_known else "Not known", is_known, why)
    if pool.diagnosed and all(every for _, every in pool.diagnosed):
        yield _on_work_up(*pool.diagnosed)


def _on_work_up(positives: tuple[int, int], negatives: tuple[int, int]) -> Criterion:
    """If the call decides who gets a biopsy, the known cancers score high even on a dead assay."""
    of_positives, of_negatives = wilson_brown(*positives), wilson_brown(*negatives)
    is_skewed = of_positives.low > of_negatives.high and of_positives.value > _MOST_WORK_UP_RATIO * of_negatives.value
    found = "{} of {} Positives, and {} of {} Negatives".format(*positives, *negatives)
    why = (
        f"History has a diagnosis for {found}. Cancers that were found through their call flatter the test. "
        "Enter the Negatives' diagnoses too, or use patients whose biopsy did not depend on this test."
    )
    return Criterion("Who has a diagnosis", "Positives and Negatives alike", found, not is_skewed, why)


@dataclass(frozen=True)
class Verification:
    pool: Pool
    start: Model
    group: Group[Sample]
    scores: Floats  # on the markers alone, and of no baseline that the sample itself has set
    choices: Choices
    more: Sequence[Criterion] = ()  # of the way that the model was set up

    @property
    def has_enough_cancers(self) -> bool:
        return self.group.patient_count(True) >= FEWEST_PATIENTS

    @cached_property
    def look(self) -> Look:
        marks = list(
            zip((sample.fingerprint for sample in self.group.samples), self.group.labels.tolist(), strict=True)
        )
        digest = hashlib.sha256(repr((self.start.known.scores, sorted(marks))).encode()).hexdigest()
        return Look(digest, frozenset(mark for mark, is_cancer in marks if is_cancer))

    @property
    def _look_number(self) -> int:
        return self.pool.past.number_of(self.look)

    def _auc(self, within: Confounder | None = None) -> Interval:
        strata, confidence = within.strata if within else None, confidence_at(self._look_number)
        return auc_interval(self.group.labels, self.scores, self.group.patients, strata=strata, confidence=confidence)

    @cached_property
    def confounders(self) -> list[Confounder]:
        return confounders_of(self.group, self.choices)

    @cached_property
    def _on_chance(self) -> list[Criterion]:
        """Over all samples first."""
        if not self.has_enough_cancers:
            return []
        level, overall = f"{100 * confidence_at(self._look_number):.4g}% CI", self._auc()
        why = (
            f"On the markers alone, this lab's cancers do not clearly score higher than its other patients: "
            f"the AUC is {overall}, where 0.5 is chance."
        )
        criteria = [Criterion(f"AUC of the markers ({level})", "Clear of 0.5", str(overall), overall.low > 0.5, why)]
        for each in (each for each in self.confounders if each.shared.any()):
            own = self._auc(each)
            why = f"Among samples of like {each.name}, the markers may do no better than chance. {each.remedy}"
            name = f"AUC within strata of {each.name} ({level})"
            criteria.append(Criterion(name, "Clear of 0.5", str(own), own.low > 0.5, why))
        return criteria

    def _on_design(self) -> Iterator[Criterion]:
        cancers = self.group.patient_count(True)
        why = (
            f"Verifying it takes {FEWEST_PATIENTS} patients with cancer, and {RECOMMENDED_CANCERS} are better. "
            f"It was set up with {cancers}."
        )
        yield Criterion(
            "Patients with cancer", f"At least {FEWEST_PATIENTS}", str(cancers), self.has_enough_cancers, why
        )
        yield from design_criteria(self.pool, self.group, self.choices)
        if why := inseparable(self.confounders):
            yield Criterion("Strata with both diagnoses", "At least one", "None", False, why)

    @cached_property
    def criteria(self) -> list[Criterion]:
        return [*self._on_design(), *self._on_chance, *self.more]

    @property
    def is_refuted(self) -> bool:
        """There are enough cancers, and they show nothing. No model is saved."""
        return bool(self._on_chance) and not self._on_chance[0].met

    @property
    def has_failed(self) -> bool:
        """It was a chance to pass by luck, and the next look allows for that."""
        return not all(each.met for each in self._on_chance)

    @property
    def state(self) -> ModelState:
        return ModelState.VERIFIED if all(each.met for each in self.criteria) else ModelState.UNVERIFIED

    @property
    def reason(self) -> str:
        if self.is_refuted:
            return self._on_chance[0].otherwise
        if unmet := [each.otherwise for each in self.criteria if not each.met]:
            return unmet[0]
        cancer, benign = (self.group.patient_count(side) for side in (True, False))
        return f"On the whole, its markers scored {cancer} patients with cancer higher than {benign} without."

    @property
    def verdict(self) -> str:
        if self.is_refuted:
            return f"Not verified, and no model is saved. {self.reason}"
        if self.state is ModelState.VERIFIED:
            return f"Verified, so its results can be released. {self.reason}"
        return f"Unverified: it gives calls, but they cannot be released yet. {self.reason}"

    def sections(self) -> list[Section]:
        text = (
            "Cancer-free urine cannot show that an assay works, so the lab's own cancers must. "
            "They are judged on the markers alone, since a patient's other details could carry a dead assay."
        )
        if (number := self._look_number) > 1:
            text += f" This is attempt {number} on some of these cancers, so the interval is wider than 95%."
        verification = Section("Verification", text, tables=[criteria_table("Verification rule", self.criteria)])
        return [verification, self._causes()] if self.is_refuted else [verification]

    def _causes(self) -> Section:
        area = self._auc()
        causes = list(self.pool.assay.causes_of_no_signal)
        swapped = "Check the sample sheet against the pathology reports, and the tubes against the plate."
        causes.append(("Mixed-up samples or diagnoses", swapped))
        if area.value > 0.6:
            words = "The cancers do score somewhat higher. A working assay can miss by chance: add more, and try again."
            causes.insert(0, ("Too few patients", words))
        elif area.value < 0.4:
            causes.insert(0, ("Something is swapped", "The cancers score lower than the others, as when labels are."))
        return Section("Possible causes", "Mend the cause, and measure the samples again.", causes)
