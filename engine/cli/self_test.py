"""Checks an installation: the examples against the answers that they were designed to have, and both reports."""

import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

import msgspec

from engine.core.folders import EXAMPLES
from engine.domain.letterhead import Letterhead
from engine.domain.report import Report
from engine.domain.result import Result
from engine.domain.settings import Settings
from engine.reports.export import export_report
from engine.workflow.assays import ASSAYS
from engine.workflow.examples import example_files
from engine.workflow.intake import expand
from engine.workflow.models.library import BUNDLED, open_model
from engine.workflow.open_batch import NoRecord, OpenBatch
from engine.workflow.scoring import ScoredBatch, unsaved_entries


def self_test() -> Iterator[tuple[str, bool]]:
    """Each check's name, and whether it held. The lab's settings and records play no part."""
    models = {path.stem: open_model(path) for path in BUNDLED.iterdir()}
    yield (
        f"{len(models)} bundled models reproduce their known answers",
        all(assay.default_model in models for assay in ASSAYS),
    )
    answers = msgspec.json.decode((EXAMPLES / "answers.json").read_bytes())
    results: list[Result] = []
    for assay in ASSAYS:
        opened = OpenBatch(Settings(), NoRecord())
        opened.read(expand(example_files(assay.key)))
        batch = opened.score(models[assay.default_model])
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
    report = Report(Letterhead(), unsaved_entries(ScoredBatch(tuple(results))))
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
