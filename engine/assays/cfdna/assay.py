"""The cfDNA test, as the rest of UroCall sees it."""

from collections.abc import Mapping, Sequence
from typing import Any

from engine.assays.cfdna.ensemble import Ensemble
from engine.assays.cfdna.readers import cytosines, tables
from engine.assays.cfdna.samples import CfdnaSample, join_samples
from engine.assays.cfdna.scoring import findings, quality
from engine.assays.cfdna.tracks import KEY
from engine.core.arrays import Floats
from engine.core.jobs import Job
from engine.core.options import Option
from engine.domain.assay import Context, Measured, Trainer
from engine.domain.details import SampleInfo
from engine.domain.finding import Control, Finding
from engine.domain.model import Model
from engine.domain.reading import Claim, Reading
from engine.files.sheet import Sheet
from engine.files.source import Source

LARGE_TABLE_BYTES = 2_000_000  # from here on, Arrow's speed repays importing it


class Cfdna:
    key = KEY
    title = "Bladder cancer, urine cfDNA"
    short_title = "Bladder cfDNA"
    men_only = False
    default_model = "cfdna-demo"
    limits: tuple[Option, ...] = quality.LIMITS
    column_roles: tuple[str, ...] = ("Chr", "Start", "End")
    side_sheets: tuple[str, ...] = ()

    def read_file(self, source: Source, context: Context) -> Sequence[Reading] | None:
        if source.head.startswith(b"PAR1"):
            from engine.assays.cfdna.readers.large_tables import read_parquet

            return [read_parquet(source)]
        if source.members:
            return None
        found = cytosines.read_stream(source)
        if found is None and source.size > LARGE_TABLE_BYTES and b"chr" in source.head[:4096].lower():
            from engine.assays.cfdna.readers.large_tables import read_delimited

            found = read_delimited(source)
        return [found] if found else None

    def claim(self, sheet: Sheet, context: Context) -> Claim:
        return Claim.CERTAIN if tables.is_feature_sheet(sheet) or cytosines.is_cytosine_sheet(sheet) else Claim.NO

    def read_sheet(self, sheet: Sheet, source: Source, context: Context) -> Sequence[Reading]:
        if cytosines.is_cytosine_sheet(sheet):
            return [cytosines.read_cytosine_sheet(sheet, source)]
        return [tables.read_feature_sheet(sheet, source)]

    def inspect(self, readings: Sequence[Reading], context: Context) -> dict[str, Any]:
        measured = join_samples(readings, context.answers)
        if measured.problems:
            raise measured.problems[0]
        return {"samples": list(map(_summary, measured.samples))}

    def measure(self, readings: Sequence[Reading], infos: Mapping[str, SampleInfo], context: Context) -> Measured:
        return join_samples(readings, context.answers)

    def assess(
        self, measured: Measured, infos: Mapping[str, SampleInfo], model: Model, context: Context, job: Job
    ) -> tuple[list[Finding], list[Control]]:
        found = []
        for done, sample in enumerate(measured.samples):
            job.step(done / len(measured.samples))
            found.append(findings.assess(sample, infos[sample.id], model, context.limits))
        return found, []

    def predict(self, model: Model, features: Floats) -> Floats:
        return model.typed(Ensemble).scores(features)

    def trainer(self) -> Trainer:
        from engine.assays.cfdna.training.trainer import EnsembleTrainer

        return EnsembleTrainer()


def _summary(sample: CfdnaSample) -> dict[str, Any]:
    return {
        "id": sample.id,
        "methylated": sample.methylated,
        "unmethylated": sample.unmethylated,
        "windows": sample.windows and sample.windows.count,
        "global_methylation": sample.windows and sample.windows.mean,
        "bins": sample.bins and sample.bins.count,
        "mean_log2": sample.bins and sample.bins.mean,
        "tumour_fraction": sample.tumour_fraction,
        "conversion": sample.conversion,
        "mad": sample.mad,
        "other_bin_size": sample.odd_size,
    }
