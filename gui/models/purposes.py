"""What a cohort can be used for."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Protocol

from engine.core.jobs import Job
from engine.core.options import Choices, Option
from engine.domain.assay import Analysed, Analysis
from engine.domain.context import Context
from engine.domain.document import Section
from engine.domain.model import Model
from engine.domain.sample import Sample
from engine.workflow.assays import analysis_for
from engine.workflow.evaluation.enrolment import Pool, enrol
from engine.workflow.evaluation.report_sections import participants_section
from engine.workflow.evaluation.train import Training, train
from engine.workflow.evaluation.validate import Validation, validate
from engine.workflow.models.library import default_model

Outcome = Training | Validation | Analysed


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

    def options(self, pool: Pool) -> Sequence[Option]: ...

    def prepare(self, pool: Pool, choices: Choices, context: Context, job: Job) -> Prepared: ...


class Train:
    title, verb, leads_to_analyses = "Train a model", "Train", True
    without_options = "They appear once UroCall knows which test the files are for."

    def options(self, pool: Pool) -> Sequence[Option]:
        return pool.assay.trainer().options

    def prepare(self, pool: Pool, choices: Choices, context: Context, job: Job) -> Prepared:
        cohort = enrol(pool, choices, context)
        section = participants_section(pool, cohort.groups, cohort.left_out)
        return Prepared(section, cohort.obstacle, partial(train, cohort, choices, context))


class Validate:
    verb, leads_to_analyses = "Validate", False
    without_options = "There are none: the model stays as it is. Its cut-off can be moved afterwards."

    def __init__(self, model: Model) -> None:
        self.model, self.title = model, f"Validate {model.card.title}"

    def options(self, pool: Pool) -> Sequence[Option]:
        return ()

    def prepare(self, pool: Pool, choices: Choices, context: Context, job: Job) -> Prepared:
        validation = validate(pool, self.model, context, job)
        section = participants_section(pool, {"Scored": validation.performance.group}, validation.left_out)
        return Prepared(section, "", lambda job: validation)


class Analyse:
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
