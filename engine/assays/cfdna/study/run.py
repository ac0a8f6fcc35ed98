"""Running every analysis that the sample sheet allows, into one document."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache

from engine.assays.cfdna.ensemble import Ensemble
from engine.assays.cfdna.genome import Build
from engine.assays.cfdna.options import BLACKLIST, BUILD, COLOUR, GENE, GENE_SETS, GENES, STUDY_OPTIONS, UMAP
from engine.assays.cfdna.readers.annotations import Spans, read_blacklist, read_gene_sets, read_spans
from engine.assays.cfdna.readings import KEY
from engine.assays.cfdna.samples import CfdnaSample
from engine.assays.cfdna.scoring.quality import quality
from engine.assays.cfdna.study import copy_number, fluids, genes, methylation, mutations, scores
from engine.assays.cfdna.study.members import Lacking, Member, of, once_each, windows, with_windows
from engine.assays.cfdna.training import discovery
from engine.assays.cfdna.training.discovery import Discovery
from engine.core.errors import counted
from engine.core.jobs import Job
from engine.core.options import SEED, Choices
from engine.domain.cohort import ListedSamples
from engine.domain.context import Context
from engine.domain.document import Document, Section
from engine.domain.finding import why_invalid
from engine.domain.model import Evidence, Model
from engine.domain.provenance import files_table, left_out_table, settings_facts
from engine.domain.result import Result
from engine.domain.sample_info import Diagnosis, patient_of
from engine.domain.specimen import SpecimenKind


def _enrol(pool: ListedSamples[CfdnaSample], choices: Choices, context: Context) -> tuple[list[Member], dict[str, str]]:
    left_out = dict(pool.unmatched)
    build: Build = "hg38" if choices.text(BUILD) == "hg38" else "hg19"
    everyone = pool.group(pool.samples)
    for sample, info in zip(everyone.samples, everyone.infos, strict=True):
        if why := why_invalid(quality(sample, info, build, context.limits(KEY))[0]):
            left_out.setdefault(sample.id, why)
    members = [
        Member(s, info) for s, info in zip(everyone.samples, everyone.infos, strict=True) if s.id not in left_out
    ]
    return members, left_out


def cohort_section(pool: ListedSamples[CfdnaSample], choices: Choices, context: Context) -> Section:
    members, left_out = _enrol(pool, choices, context)
    kinds = Counter(
        f"{member.specimen.capitalize()}, {member.info.diagnosis_word or 'no diagnosis'}" for member in members
    )
    return Section(
        "Cohort",
        facts=[(kind, counted(n, "sample")) for kind, n in sorted(kinds.items())],
        tables=[left_out_table(left_out)],
    )


class _Study:
    """Works out what several analyses share, once each and only if one asks."""

    def __init__(
        self, pool: ListedSamples[CfdnaSample], model: Model, choices: Choices, context: Context, job: Job
    ) -> None:
        self.pool, self.model, self.choices, self.context, self.job = pool, model, choices, context, job
        self.blacklist = read_blacklist(choices.text(BLACKLIST))
        self.members, _ = _enrol(pool, choices, context)
        marked = [member for member in self.members if member.info.set == "markers"]
        held_back = {patient_of(member.info) for member in self.members if member.info.set == "test"}
        free = [member for member in self.members if patient_of(member.info) not in held_back]
        tumours = (
            of(marked, SpecimenKind.TISSUE, Diagnosis.CANCER)
            or of(marked, SpecimenKind.URINE, Diagnosis.CANCER)
            or of(free, SpecimenKind.TISSUE, Diagnosis.CANCER)
        )
        healthy = of(marked, SpecimenKind.URINE, Diagnosis.BENIGN) or of(free, SpecimenKind.URINE, Diagnosis.BENIGN)
        tumours, healthy = (once_each(with_windows(side)) for side in (tumours, healthy))
        self.tumours, self.healthy = windows(tumours), windows(healthy)
        self.choosers = {patient_of(member.info) for member in (*tumours, *healthy)}
        self.found, self.genes, self.profiles, self.results = (
            cache(self._found),
            cache(self._genes),
            cache(self._profiles),
            cache(self._results),
        )

    def _found(self) -> Discovery:
        if min(len(self.tumours), len(self.healthy)) < discovery.FEWEST_EACH:
            raise Lacking(
                f"Needs methylation of {discovery.FEWEST_EACH} tumour tissues and {discovery.FEWEST_EACH} healthy "
                "urines (columns specimen and diagnosis)."
            )
        return discovery.discover(self.tumours, self.healthy, self.blacklist, self.choices, self.job)

    def _genes(self) -> Spans:
        if not self.choices.text(GENES):
            raise Lacking("Needs a gene table.")
        spans = read_spans(self.choices.text(GENES))
        if not spans.names:
            raise Lacking("The gene table has no column of gene symbols.")
        return spans

    def gene_sets(self) -> dict[str, set[str]]:
        if not self.choices.text(GENE_SETS):
            raise Lacking("Needs a GMT file of gene sets.")
        return read_gene_sets(self.choices.text(GENE_SETS))

    def _profiles(self) -> copy_number.Profiles:
        return copy_number.profiles(self.members, self.job)

    def _results(self) -> list[Result]:
        urine = self.pool.group(
            [member.genome for member in of(self.members, SpecimenKind.URINE) if member.info.set != "markers"]
        )
        results = self.pool.score(urine, self.model, self.job)
        parts = Counter(result.part for result in results if result.score is not None)
        if not parts:
            raise Lacking(
                f"Needs urine samples that the model {self.model.card.name} "
                f"({self.model.typed(Ensemble).build}) can score."
            )
        return [result for result in results if result.score is not None and result.part == parts.most_common(1)[0][0]]

    @property
    def about_scores(self) -> str:
        card = self.model.card
        about = f"Scored by {card.title} ({card.evidence})."
        if card.evidence is Evidence.SIMULATED:
            about += f" {card.evidence.meaning}"
        if {member.genome.fingerprint for member in self.members} & set(card.fitted_to):
            about += " It was fitted to some of these samples, so its scores here are optimistic."
        return about


def run_study(
    pool: ListedSamples[CfdnaSample], model: Model, choices: Choices, context: Context, job: Job
) -> tuple[Document, Discovery | None]:
    quiet = job.quiet()
    study = _Study(pool, model, choices, context, quiet)
    held_out = [member.genome for member in of(study.members, SpecimenKind.URINE) if member.info.set == "test"]
    test_set = _Study(replace(pool, samples=held_out), model, choices, context, quiet)

    def on_test_set(analysis: Callable[[Sequence[Result], str], Section]) -> Section:
        if not held_out:
            raise Lacking("Needs urine samples with set = test.")
        results, about = test_set.results(), test_set.about_scores
        if left_out := len(held_out) - len(results):
            about += f" Left out, with no score from the same inputs: {counted(left_out, 'sample')}."
        return analysis(results, about)

    def by_group() -> Section:
        if held_out:
            return on_test_set(lambda results, about: scores.scores_by_group(results, f"The test set. {about}"))
        return scores.scores_by_group(study.results(), f"All urine, as none has set = test. {study.about_scores}")

    analyses: dict[str, Callable[[], Section]] = {
        "Marker discovery": lambda: discovery.discovery_section(
            study.found(), len(study.tumours), len(study.healthy), bool(study.blacklist)
        ),
        "Urine against plasma": lambda: fluids.urine_against_plasma(study.members, study.blacklist, quiet),
        "Global methylation by stage": lambda: fluids.methylation_by_invasion(study.members, study.blacklist, quiet),
        "The markers in tissue and urine": lambda: methylation.marker_levels(
            study.members, study.found(), study.choosers, quiet
        ),
        "Tissue-urine concordance": lambda: fluids.concordance(study.members, study.found(), study.choosers, quiet),
        "Within and between patients": lambda: copy_number.patient_correlation(study.profiles()),
        "Copy number across the cohort": lambda: copy_number.overview(
            study.profiles(), choices.text(COLOUR), choices.ticked(UMAP), choices.whole(SEED)
        ),
        "Methylation across the test set": lambda: methylation.variable_windows(
            test_set.members, choices.text(COLOUR), study.blacklist, quiet
        ),
        "Genes that overlap markers": lambda: genes.marker_genes(study.genes(), study.found()),
        "Gene-set enrichment": lambda: genes.enrichment(study.genes(), study.gene_sets(), study.found()),
        "One gene by stage": lambda: genes.gene_by_stage(
            study.genes(), choices.text(GENE), study.found(), study.members, quiet
        ),
        "NMIBC and MIBC in the test set": lambda: on_test_set(scores.roc_by_invasion),
        "Scores by group": by_group,
        "Correlation of the parts": lambda: scores.part_correlation(study.results()),
        "Score and mutation count": lambda: on_test_set(mutations.score_by_count),
        "The test set, sample by sample": lambda: on_test_set(mutations.sample_by_sample),
        "Decision curves": lambda: on_test_set(mutations.decision_curves),
    }
    sections = [cohort_section(pool, choices, context)]
    skipped = set()
    for done, (title, analysis) in enumerate(analyses.items()):
        job.step(done / len(analyses), title)
        try:
            sections.append(analysis())
        except Lacking as lacking:
            sections.append(Section(title, f"Not run. {lacking}"))
            skipped.add(title)
    sections.append(
        Section("Provenance", facts=settings_facts(STUDY_OPTIONS, choices), tables=[files_table(pool.files)])
    )
    document = Document("cfDNA study", "Markers, concordance and biology", sections, simulated=pool.is_example)
    return document, None if "Marker discovery" in skipped else study.found()
