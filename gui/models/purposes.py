"""The three things that a cohort can be used for. Their engine code is slow to import, and loads in the worker."""

from collections.abc import Sequence
from typing import Protocol

from engine.core.jobs import Job
from engine.core.options import Choices, Option
from engine.domain.assay import Context
from engine.domain.document import Section
from engine.domain.model import Model
from engine.workflow.evaluation.enrolment import Pool, enrol
from engine.workflow.evaluation.report_sections import participants_section
from engine.workflow.evaluation.train import train
from engine.workflow.evaluation.validate import validate
from engine.workflow.models.library import default_model


class Purpose(Protocol):
    title: str
    verb: str
    without_options: str
    leads_to_study: bool

    def options(self, pool: Pool) -> Sequence[Option]: ...

    def check(self, pool: Pool, choices: Choices, context: Context) -> tuple[Section, str]:
        """Who is included, and why it cannot start, if it cannot."""

    def run(self, pool: Pool, choices: Choices, context: Context, job: Job) -> object: ...


class Train:
    title, verb, leads_to_study = "Train a model", "Train", True
    without_options = "They appear once UroCall knows which test the files are for."

    def options(self, pool: Pool) -> Sequence[Option]:
        return pool.assay.trainer().options

    def check(self, pool: Pool, choices: Choices, context: Context) -> tuple[Section, str]:
        cohort = enrol(pool, choices, context)
        return participants_section(pool, cohort.groups, cohort.left_out), cohort.obstacle

    def run(self, pool: Pool, choices: Choices, context: Context, job: Job) -> object:
        return train(enrol(pool, choices, context), choices, context, job)


class Validate:
    verb, leads_to_study = "Validate", False
    without_options = "There are none: the model stays as it is. Its cut-off can be moved afterwards."

    def __init__(self, model: Model) -> None:
        self.model, self.title = model, f"Validate {model.card.title}"

    def options(self, pool: Pool) -> Sequence[Option]:
        return ()

    def check(self, pool: Pool, choices: Choices, context: Context) -> tuple[Section, str]:
        validation = validate(pool, self.model, context)
        return participants_section(pool, {"Scored": validation.performance.group}, validation.left_out), ""

    def run(self, pool: Pool, choices: Choices, context: Context, job: Job) -> object:
        return validate(pool, self.model, context, job)


class RunStudy:
    title, verb, leads_to_study = "cfDNA study", "Run the study", False
    without_options = Train.without_options

    def options(self, pool: Pool) -> Sequence[Option]:
        from engine.assays.cfdna.study.run import OPTIONS

        return OPTIONS

    def check(self, pool: Pool, choices: Choices, context: Context) -> tuple[Section, str]:
        from engine.assays.cfdna.study.run import cohort_section

        return cohort_section(pool, choices, context), ""

    def run(self, pool: Pool, choices: Choices, context: Context, job: Job) -> object:
        from engine.assays.cfdna.study.run import run_study

        return run_study(pool, default_model(pool.assay.key, context.settings), choices, context, job)
