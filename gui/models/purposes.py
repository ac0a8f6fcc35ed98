"""What a cohort can be used for."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Protocol

from engine.core.jobs import Job
from engine.core.options import Choices, Option
from engine.domain.assay import Analysed, Analysis, Assay
from engine.domain.context import Context
from engine.domain.document import Section
from engine.domain.model import Evidence, Model
from engine.domain.sample import Sample
from engine.records.model_notes import patients_of
from engine.workflow.assays import analysis_for
from engine.workflow.evaluation import acceptance
from engine.workflow.evaluation.acceptance import confounders_of, rule_facts
from engine.workflow.evaluation.calibrate import Calibration, calibrate
from engine.workflow.evaluation.enrolment import FEWEST_PATIENTS, Pool, enrol
from engine.workflow.evaluation.references import LEAVE_OUT, choose_references, why_not_calibratable
from engine.workflow.evaluation.report_sections import participants_section
from engine.workflow.evaluation.train import Training, train, training_options, why_not_start
from engine.workflow.evaluation.validate import Validation, validate
from engine.workflow.examples import example_cohort, example_references
from engine.workflow.models.library import default_model, find_model

Outcome = Calibration | Training | Validation | Analysed
_BOTH_DIAGNOSES = (
    "Drop the data files of one test, and a sample sheet with the columns sample, patient and diagnosis (cancer or "
    "benign)."
)


@dataclass(frozen=True)
class Prepared:
    """Who is included, why it cannot start if it cannot, and the work that is left to do."""

    section: Section
    obstacle: str
    run: Callable[[Job], Outcome]


class Purpose(Protocol):
    title: str
    verb: str
    without_options: str
    leads_to_analyses: bool
    keeps_files: bool  # those that are on the page already
    uses_set_up_samples: bool  # History then includes those that the test was last calibrated on
    about_options: str

    def advice(self, assay: Assay[Sample]) -> str:
        """What to drop."""

    def example(self, assay: str) -> list[Path]: ...

    def options(self, pool: Pool, choices: Choices) -> Sequence[Option]: ...

    def prepare(self, pool: Pool, choices: Choices, context: Context, job: Job) -> Prepared: ...


KEEP = Option(
    "keep",
    "Keep the model's own baseline and cut-off",
    False,
    "It is then validated as it is, on 10 or more patients of each diagnosis that it has never met.",
)


class SetUp:
    """Calibrating and verifying a fixed model, or validating it as it is."""

    title, verb, leads_to_analyses, uses_set_up_samples = "Set up this test in your lab", "Set up", False, True
    keeps_files = False
    without_options = "They appear once the files are read."
    about_options = "The defaults suit most labs. You choose what the test is for on the next page."

    def __init__(self, model: Model | None = None) -> None:
        self.model = model
        self._must_keep = bool(model and why_not_calibratable(model.card))
        if model:
            self.title = f"Set up {model.card.title}"
        if self._must_keep:
            self.about_options = (
                "The model stays as it is. This rule for adopting it can be tightened, and not loosened."
            )

    def advice(self, assay: Assay[Sample]) -> str:
        if self._must_keep:
            return _BOTH_DIAGNOSES
        sheet = "Drop the files here, with a sample sheet that has the columns sample, patient and diagnosis"
        return f"{assay.to_collect}\n\n{sheet} (cancer or benign). The cancers can also come later."

    def example(self, assay: str) -> list[Path]:
        return example_cohort(assay) if self._must_keep else example_references(assay)

    def _start(self, pool: Pool) -> Model:
        return self.model or find_model(pool.assay.calibration_model)

    def options(self, pool: Pool, choices: Choices) -> Sequence[Option]:
        if self._must_keep:
            return acceptance.OPTIONS
        if self._start(pool).card.evidence is Evidence.EXTERNAL:
            return LEAVE_OUT, acceptance.CONSEQUENCES
        return (KEEP, *acceptance.OPTIONS) if choices.ticked(KEEP) else (KEEP, LEAVE_OUT, acceptance.CONSEQUENCES)

    def prepare(self, pool: Pool, choices: Choices, context: Context, job: Job) -> Prepared:
        model = self._start(pool)
        if self._must_keep or (choices.ticked(KEEP) and model.card.evidence is not Evidence.EXTERNAL):
            return _validating(pool, model, choices, context, job)
        references = choose_references(pool, model, choices, context, job, patients_of(model))
        everyone = pool.group([*references.group.samples, *references.cancers.samples])
        more = []
        if len(references.cancers.samples) < FEWEST_PATIENTS:
            more = [("Too few cancers", f"With fewer than {FEWEST_PATIENTS}, the model is saved as Unverified.")]
        section = participants_section(pool, {"Included": everyone}, references.left_out, more)

        return Prepared(section, references.obstacle, partial(calibrate, references, choices, context))


def _validating(pool: Pool, model: Model, choices: Choices, context: Context, job: Job) -> Prepared:
    validation = validate(pool, model, context, job, choices, patients_of(model))
    rule = rule_facts(choices, validation.acceptance.fewest, validation.acceptance.confounders)
    section = participants_section(pool, {"Scored": validation.performance.group}, validation.left_out, rule)
    return Prepared(section, "", lambda job: validation)


class _OnBothDiagnoses:
    about_options = "The methods' defaults are the paper's."
    uses_set_up_samples = keeps_files = False

    def advice(self, assay: Assay[Sample]) -> str:
        return _BOTH_DIAGNOSES

    def example(self, assay: str) -> list[Path]:
        return example_cohort(assay)


class Train(_OnBothDiagnoses):
    title, verb, leads_to_analyses = "Train a model", "Train", True
    without_options = "They appear once UroCall knows which test the files are for."

    def options(self, pool: Pool, choices: Choices) -> Sequence[Option]:
        return training_options(pool.assay)

    def prepare(self, pool: Pool, choices: Choices, context: Context, job: Job) -> Prepared:
        cohort = enrol(pool, choices, context)
        rule = rule_facts(choices, FEWEST_PATIENTS, confounders_of(cohort.training, choices))
        section = participants_section(pool, cohort.groups, cohort.left_out, rule)
        return Prepared(section, why_not_start(cohort, choices), partial(train, cohort, choices, context))


class Analyse(_OnBothDiagnoses):
    leads_to_analyses, without_options = False, Train.without_options
    keeps_files = True

    def __init__(self, analysis: Analysis[Sample]) -> None:
        self._command, self.title, self.verb = analysis.command, analysis.title, analysis.verb

    def options(self, pool: Pool, choices: Choices) -> Sequence[Option]:
        return analysis_for(pool.assay, self._command).options

    def prepare(self, pool: Pool, choices: Choices, context: Context, job: Job) -> Prepared:
        analysis = analysis_for(pool.assay, self._command)

        def run(job: Job) -> Analysed:
            return analysis.run(pool, default_model(pool.assay.key, context.settings), choices, context, job)

        return Prepared(analysis.describe(pool, choices, context), "", run)
