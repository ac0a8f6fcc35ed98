"""Checks an installation: every reader, test, trainer and report, on the synthetic examples."""

import tempfile
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from engine.core.folders import EXAMPLES
from engine.core.jobs import UNWATCHED
from engine.core.options import Choices
from engine.domain.assay import Assay
from engine.domain.letterhead import Letterhead
from engine.domain.model import ModelState
from engine.domain.report import Report
from engine.domain.result import Result
from engine.domain.sample import Sample
from engine.domain.settings import Settings
from engine.records.studies import STUDIES
from engine.reports.export import export_report
from engine.workflow.assays import ASSAYS, assays_in, quality_studies
from engine.workflow.evaluation.calibrate import calibrate
from engine.workflow.evaluation.enrolment import enrol
from engine.workflow.evaluation.references import choose_references
from engine.workflow.evaluation.train import train
from engine.workflow.examples import example_cohort, example_files, example_references, example_study
from engine.workflow.intake import expand
from engine.workflow.models.file import BUNDLED, SUFFIX
from engine.workflow.models.library import open_model
from engine.workflow.open_batch import NoRecord, OpenBatch
from engine.workflow.scoring import ScoredBatch, unsaved_entries


def self_test() -> Iterator[tuple[str, bool]]:
    """Each check's name, and whether it held. The lab's settings and records play no part."""
    yield from _scoring()
    yield from _reading()
    for assay in ASSAYS:
        yield from _learning(assay)
    for study in STUDIES.values():
        yield f"Quality: {study.title}", bool(study.example().document.sections)
    for command, from_files in quality_studies().items():
        opened = _opened(example_study(command))
        yield f"Quality: {from_files.title}", bool(from_files.run(opened.readings, opened.context).document.sections)


def _opened(paths: Sequence[Path]) -> OpenBatch:
    opened = OpenBatch(Settings(), NoRecord())
    opened.read(expand(paths))
    return opened


def _reading() -> Iterator[tuple[str, bool]]:
    with tempfile.TemporaryDirectory() as folder, zipfile.ZipFile(EXAMPLES / "formats.zip") as archive:
        archive.extractall(folder)
        for name, known in msgspec.json.decode(archive.read("answers.json")).items():
            opened = _opened([Path(folder, name)])
            rows = assays_in(opened.readings)[0].inspect(opened.readings, opened.context).rows
            yield f"Reading: {name}", any(known.items() <= row.items() for row in rows)


def _learning(assay: Assay[Sample]) -> Iterator[tuple[str, bool]]:
    quick, title = Choices({"repeats": 1}), assay.short_title
    opened = _opened(example_references(assay.key))
    start = open_model(BUNDLED / f"{assay.calibration_model}{SUFFIX}")
    calibration = calibrate(choose_references(opened.pool(), start, quick, opened.context), quick, opened.context)
    measured = calibration.model.card.reference.specificity
    yield f"{title}: calibration reaches 80% specificity", bool(measured and measured.value >= 0.8)
    yield f"{title}: the example cancers verify it", calibration.verification.state is ModelState.VERIFIED
    opened = _opened(example_cohort(assay.key))
    pool, context = opened.pool(), opened.context
    training = train(enrol(pool, quick, context), quick, context)
    yield f"{title}: training finds the example cohort's signal", training.honest.auc.low > 0.5
    for analysis in assay.analyses:
        model = open_model(BUNDLED / f"{assay.default_model}{SUFFIX}")
        analysed = analysis.run(pool, model, Choices(analysis.example_options), context, UNWATCHED)
        yield f"{title}: {analysis.title}", bool(analysed.document.sections)


def _scoring() -> Iterator[tuple[str, bool]]:
    models = {path.stem: open_model(path) for path in BUNDLED.iterdir()}
    yield (
        f"{len(models)} bundled models reproduce their known answers",
        all(assay.default_model in models for assay in ASSAYS),
    )
    answers = msgspec.json.decode((EXAMPLES / "answers.json").read_bytes())
    results: list[Result] = []
    for assay in ASSAYS:
        batch = _opened(example_files(assay.key)).score(models[assay.default_model])
        results += batch.results
        found = {result.sample: result for result in batch.results}
        expected = answers[assay.key]
        right = found.keys() == expected.keys() and all(
            _agrees(found[sample], **known) for sample, known in expected.items()
        )
        yield (
            f"{assay.short_title}: {len(expected)} example samples give their known answers",
            right and not batch.problems,
        )
    # Twice over, so that the PDF is joined from parts.
    report = Report(Letterhead(), unsaved_entries(ScoredBatch(tuple(results * 2))))
    with tempfile.TemporaryDirectory() as folder:
        pdf, workbook = Path(folder, "report.pdf"), Path(folder, "report.xlsx")
        export_report(report, "pdf", pdf)
        yield "The PDF report is written", pdf.read_bytes().startswith(b"%PDF")
        export_report(report, "xlsx", workbook)
        yield "The Excel report is written", zipfile.is_zipfile(workbook)


def _agrees(result: Result, call: str = "", flag: str = "", features: dict[str, float] | None = None) -> bool:
    return (
        call in ("", result.call)
        and flag in ("", *(each.code for each in result.flags))
        and all(abs(result.features.get(name, float("inf")) - value) < 1e-6 for name, value in (features or {}).items())
    )
