"""The study, as the window and the command line see it. Its code is slow to import, and loads when it is run."""

from collections.abc import Mapping
from functools import partial

from engine.assays.cfdna.options import GENE_SETS, GENES, STUDY_OPTIONS
from engine.assays.cfdna.samples import CfdnaSample
from engine.core.folders import EXAMPLES
from engine.core.jobs import Job
from engine.core.options import Choices, Option, Value
from engine.domain.assay import Analysed, Export
from engine.domain.cohort import ListedSamples
from engine.domain.context import Context
from engine.domain.document import Section
from engine.domain.model import Model

_BED = Export("bed", "Markers as BED…", "write the markers as BED", "markers.bed")


class Study:
    command, help = "study", "run the cfDNA marker and concordance analyses"
    title, verb = "cfDNA study", "Run the study"
    button, hint = "Study analyses…", "The evidence behind the markers, from these same files"
    options: tuple[Option, ...] = STUDY_OPTIONS
    example_options: Mapping[str, Value] = {
        GENES.key: str(EXAMPLES / "cohorts" / "genes.tsv"),
        GENE_SETS.key: str(EXAMPLES / "cohorts" / "gene-sets.gmt"),
    }
    exports: tuple[Export, ...] = (_BED,)

    def describe(self, cohort: ListedSamples[CfdnaSample], choices: Choices, context: Context) -> Section:
        from engine.assays.cfdna.study.run import cohort_section

        return cohort_section(cohort, choices, context)

    def run(
        self, cohort: ListedSamples[CfdnaSample], model: Model, choices: Choices, context: Context, job: Job
    ) -> Analysed:
        from engine.assays.cfdna.study.run import run_study
        from engine.assays.cfdna.training.discovery import write_bed

        document, found = run_study(cohort, model, choices, context, job)
        markers = {"hyper": found and found.hyper, "hypo": found and found.hypo}
        return Analysed(document, {"markers": markers}, {_BED: partial(write_bed, found)})
