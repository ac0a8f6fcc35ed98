"""The cfDNA test, as the rest of UroCall sees it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from engine.assays.cfdna.limits import LIMITS
from engine.assays.cfdna.readers import (
    cytosine_sheet,
    cytosine_stream,
    ichor_params,
    large_table,
    parquet_table,
    side_files,
    tables,
)
from engine.assays.cfdna.readings import KEY
from engine.assays.cfdna.samples import CfdnaSample, join_samples, usual_noise
from engine.assays.cfdna.sheet_fields import SHEET_FIELDS
from engine.assays.cfdna.study.analysis import Study
from engine.core.arrays import Floats
from engine.core.errors import listed
from engine.core.jobs import Job
from engine.domain.assay import Assay, Calibrator, Inspection, ReadingsExport, Trainer
from engine.domain.cohort import Group
from engine.domain.context import Context
from engine.domain.control_names import control_kind, known_controls
from engine.domain.finding import Control, Finding
from engine.domain.model import Model
from engine.domain.reading import Reading
from engine.domain.sample import Measured, Sample
from engine.domain.sample_info import SampleInfo


def _save_features(readings: Sequence[Reading], answers: Mapping[str, str], path: Path, job: Job) -> None:
    from engine.assays.cfdna.feature_export import save_features

    save_features(readings, answers, path, job)


class Cfdna(Assay[CfdnaSample]):
    key = KEY
    title = "Bladder cancer, urine cfDNA"
    short_title = "Bladder cfDNA"
    tag = "cfDNA"
    organ = "bladder"
    input_title = "cfDNA features"
    looks_for = "genome positions"
    blurb = "Bladder cancer, from methylation and copy number. The pipeline's output folder, or feature tables."
    icon = "M7 3c0 9 10 9 10 18M17 3c0 9-10 9-10 18M8 6h8M8 18h8"
    default_model = "cfdna-demo"
    calibration_model = "cfdna-cnv"
    to_collect = (
        "Collect urine from at least 20 patients who have no bladder cancer, best of all after a clear cystoscopy, "
        "and 10 or more who have it (20 are better), in at least three batches. Run your usual pipeline on hg19, "
        "and drop its copy-number files, with the methylation files if you have them."
    )
    causes_of_no_signal = (
        ("Noisy libraries", "Noise hides small tumour shares. See it under Baseline, and sequence deeper."),
        ("Little tumour DNA", "Collect before the tumour is removed. Low-grade tumours often have a flat genome."),
        ("An over-corrected profile", "A panel of normals that holds cancers takes their gains and losses out."),
    )
    limits = LIMITS
    sheet_fields = SHEET_FIELDS
    file_readers = (side_files.READER, parquet_table.READER, cytosine_stream.READER, large_table.READER)
    sheet_readers = (cytosine_sheet.READER, ichor_params.READER, tables.READER)
    column_roles = ("Chr", "Start", "End", "Region", "Value", "Sample")
    exports = (
        ReadingsExport(
            "features",
            "Save features…",
            "save cfDNA features as a .parquet, .csv or .tsv table",
            "features.parquet",
            (".csv", ".tsv"),
            write=_save_features,
        ),
    )
    analyses = (Study(),)

    def inspect(self, readings: Sequence[Reading], context: Context) -> Inspection:
        measured = join_samples(readings, context.answers)
        if measured.problems:
            raise measured.problems[0]
        return Inspection("samples", list(map(_summary, measured.samples)))

    def measure(
        self, readings: Sequence[Reading], infos: Mapping[str, SampleInfo], context: Context
    ) -> Measured[CfdnaSample]:
        joined = join_samples(readings, context.answers)
        kinds = {sample: control_kind(sample.id, infos.get(sample.id)) for sample in joined.samples}
        patients = [sample for sample, kind in kinds.items() if not kind]
        known = known_controls(joined.samples, infos)
        controls = [sample.id for sample, kind in kinds.items() if kind]
        notes = [f"Taken as controls: {listed(controls)}."] if controls else []
        return Measured(patients, joined.problems, [*joined.notes, *notes], known=known)

    def assess(
        self, measured: Measured[CfdnaSample], infos: Mapping[str, SampleInfo], model: Model, context: Context, job: Job
    ) -> tuple[list[Finding], list[Control]]:
        from engine.assays.cfdna.scoring import findings

        found = []
        for done, sample in enumerate(measured.samples):
            job.step(done / len(measured.samples))
            found.append(findings.assess(sample, infos[sample.id], model, context.limits(KEY)))
        return found, []

    def predict(self, model: Model, features: Floats) -> Floats:
        from engine.assays.cfdna.ensemble import Ensemble

        return model.typed(Ensemble).scores(features)

    def trainer(self) -> Trainer[CfdnaSample]:
        from engine.assays.cfdna.training.trainer import EnsembleTrainer

        return EnsembleTrainer()

    def profiles(self, samples: Sequence[CfdnaSample]) -> Floats:
        from engine.assays.cfdna.likeness import profiles

        return profiles(samples)

    def telling_values(self, sample: CfdnaSample, model: Model) -> list[list[str]]:
        from engine.assays.cfdna.ensemble import Ensemble
        from engine.assays.cfdna.likeness import telling_values

        return telling_values(sample, model.typed(Ensemble))

    def stored_values(self, sample: CfdnaSample, model: Model) -> bytes:
        from engine.assays.cfdna.ensemble import Ensemble
        from engine.assays.cfdna.stored import stored_values

        return stored_values(sample, model.typed(Ensemble))

    def restored(self, named: Sample, values: bytes) -> CfdnaSample:
        from engine.assays.cfdna.stored import restored

        return restored(named, values)

    def calibrator(self) -> Calibrator[CfdnaSample]:
        from engine.assays.cfdna.calibration import CnvCalibrator

        return CnvCalibrator()

    def adopted_parameters(self, model: Model, cohort: Group[CfdnaSample]) -> object:
        from engine.assays.cfdna.ensemble import Ensemble

        ensemble = model.typed(Ensemble)
        return replace(ensemble, noise=usual_noise(cohort.samples, ensemble.noise))


def _summary(sample: CfdnaSample) -> dict[str, object]:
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
