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
from engine.domain.model import Model
from engine.domain.sample import Sample
from engine.records.model_notes import patients_of
from engine.workflow.assays import analysis_for
from engine.workflow.evaluation import acceptance
from engine.workflow.evaluation.acceptance import confounders_of, rule_facts
from engine.workflow.evaluation.calibrate import OPTIONS, Calibration, calibrate, choose_references
from engine.workflow.evaluation.enrolment import FEWEST_PATIENTS, Pool, enrol
from engine.workflow.evaluation.report_sections import participants_section
from engine.workflow.evaluation.train import Training, train, training_options, why_not_start
from engine.workflow.evaluation.validate import Validation, validate
from engine.workflow.examples import example_cohort, example_references
from engine.workflow.models.library import default_model, find_model

Outcome = Calibration | Training | Validation | Analysed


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

    about_options: str

    def advice(self, assay: Assay[Sample]) -> str:
        """What to drop."""

    def example(self, assay: str) -> list[Path]: ...

    def options(self, pool: Pool) -> Sequence[Option]: ...

    def prepare(self, pool: Pool, choices: Choices, context: Context, job: Job) -> Prepared: ...


class Calibrate:
    title, verb, leads_to_analyses = "Set up this test in your lab", "Calibrate", False
    without_options = "They appear once the files are read."
    about_options = "Specificity is the share of cancer-free patients who are called Negative."

    def __init__(self, model: Model | None = None) -> None:
        self.model = model
        if model:
            self.title = f"Calibrate {model.card.title}"

    def advice(self, assay: Assay[Sample]) -> str:
        return f"{assay.to_collect}\n\nDrop the files here, with a sample sheet whose diagnosis column says benign."

    def example(self, assay: str) -> list[Path]:
        return example_references(assay)

    def options(self, pool: Pool) -> Sequence[Option]:
        return OPTIONS

    def prepare(self, pool: Pool, choices: Choices, context: Context, job: Job) -> Prepared:
        model = self.model or find_model(pool.assay.calibration_model)
        references = choose_references(pool, model, choices, context, job)
        groups = {"References": references.group, "Scored, but not fitted": references.cancers}
        section = participants_section(pool, groups, references.left_out)
        return Prepared(section, references.obstacle, partial(calibrate, references, choices, context))


class _OnBothDiagnoses:
    about_options = "The methods' defaults are the paper's."

    def advice(self, assay: Assay[Sample]) -> str:
        return (
            "Drop the data files of one test, and a sample sheet with the columns sample and diagnosis (cancer or "
            "benign). Add a patient column if anyone gave more than one sample."
        )

    def example(self, assay: str) -> list[Path]:
        return example_cohort(assay)


class Train(_OnBothDiagnoses):
    title, verb, leads_to_analyses = "Train a model", "Train", True
    without_options = "They appear once UroCall knows which test the files are for."

    def options(self, pool: Pool) -> Sequence[Option]:
        return training_options(pool.assay)

    def prepare(self, pool: Pool, choices: Choices, context: Context, job: Job) -> Prepared:
        cohort = enrol(pool, choices, context)
        rule = rule_facts(choices, FEWEST_PATIENTS, confounders_of(cohort.training, choices))
        section = participants_section(pool, cohort.groups, cohort.left_out, rule)
        return Prepared(section, why_not_start(cohort, choices), partial(train, cohort, choices, context))


class Validate(_OnBothDiagnoses):
    verb, leads_to_analyses = "Validate", False
    without_options = "They appear once the files are read."
    about_options = "The model stays as it is. This rule for adopting it can be tightened, and not loosened."

    def __init__(self, model: Model) -> None:
        self.model, self.title = model, f"Validate {model.card.title}"

    def options(self, pool: Pool) -> Sequence[Option]:
        return acceptance.OPTIONS

    def prepare(self, pool: Pool, choices: Choices, context: Context, job: Job) -> Prepared:
        validation = validate(pool, self.model, context, job, choices, patients_of(self.model))
        rule = rule_facts(choices, validation.acceptance.fewest, validation.acceptance.confounders)
        section = participants_section(pool, {"Scored": validation.performance.group}, validation.left_out, rule)
        return Prepared(section, "", lambda job: validation)


class Analyse(_OnBothDiagnoses):
    leads_to_analyses, without_options = False, Train.without_options

    def __init__(self, analysis: Analysis[Sample]) -> None:
        self._command, self.title, self.verb = analysis.command, analysis.title, analysis.verb

    def options(self, pool: Pool) -> Sequence[Option]:
        return analysis_for(pool.assay, self._command).options

    def prepare(self, pool: Pool, choices: Choices, context: Context, job: Job) -> Prepared:
        analysis = analysis_for(pool.assay, self._command)

        def run(job: Job) -> Analysed:
            return analysis.run(pool, default_model(pool.assay.key, context.settings), choices, context, job)

        return Prepared(analysis.describe(pool, choices, context), "", run)
