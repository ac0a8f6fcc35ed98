"""The microbiome test, as the rest of UroCall sees it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import PurePath

from engine.assays.urobiome.index import Index
from engine.assays.urobiome.limits import MIN_READS
from engine.assays.urobiome.lineage import display_name
from engine.assays.urobiome.profiles import MicrobiomeSample, join_profiles
from engine.assays.urobiome.readers import biom, kaiju, kraken, qiime_artifact, side_files, sintax, tables
from engine.assays.urobiome.readings import KEY
from engine.core.arrays import Floats
from engine.core.errors import listed
from engine.core.jobs import Job
from engine.domain.assay import Assay, Calibrator, Inspection, Trainer
from engine.domain.cohort import Group
from engine.domain.context import Context
from engine.domain.control_names import control_kind, known_controls
from engine.domain.finding import Control, Finding
from engine.domain.model import Model
from engine.domain.reading import Reading
from engine.domain.sample import Measured, Sample
from engine.domain.sample_info import SampleInfo
from engine.domain.specimen import SpecimenKind


class Urobiome(Assay[MicrobiomeSample]):
    key = KEY
    title = "Bladder cancer, urinary microbiome"
    short_title = tag = "Microbiome"
    organ = "bladder"
    input_title = "OTU export"
    looks_for = "taxon names"
    blurb = "Bladder cancer, from the urinary microbiome. QIIME 2, BIOM, mothur, Kraken or a plain table."
    icon = (
        "M9.500 19a3.200 3.200 0 0 1-4.500-4.500l7-7a3.200 3.200 0 0 1 4.500 4.500z"
        "M16.500 7.500c1-2.500 3-1 4-4M9 15v.2M12.500 11.500v.2"
    )
    default_model = "wci-genus"
    score_decimals = 4
    calibration_model = "wci-genus"
    to_collect = (
        "Collect urine from at least 20 men over 50 who have no bladder cancer, best of all after a clear cystoscopy, "
        "and 10 or more who have it (20 are better). Sequence them as you will your patients, in at least three "
        "batches, and export read counts. Give each man's sex and age."
    )
    causes_of_no_signal = (
        ("The index does not carry over", "No other lab has yet shown that it finds cancer. Try training a model."),
        ("Other names for its taxa", "See under Baseline how often each was found, and check your database's names."),
        ("Reagent contamination", "It can swamp urine's few bacteria. Compare the samples with a blank."),
    )
    limits = (MIN_READS,)
    file_readers = (qiime_artifact.READER, biom.READER)
    sheet_readers = (side_files.READER, kraken.READER, kaiju.READER, sintax.READER, tables.READER)
    column_roles = ("Taxonomy", "Genus", "Species", "Feature ID", "Sample", "Reads")

    def inspect(self, readings: Sequence[Reading], context: Context) -> Inspection:
        joined = join_profiles(readings, context.answers)
        if joined.problems:
            raise joined.problems[0]
        return Inspection(
            "samples",
            [
                {
                    "id": profile.id,
                    "total": float(profile.amounts.sum()),
                    "genera": {
                        display_name(g): n for g, n in profile.by_name("genus", counted_only=False).items() if g
                    },
                }
                for profile in joined.samples
            ],
        )

    def measure(
        self, readings: Sequence[Reading], infos: Mapping[str, SampleInfo], context: Context
    ) -> Measured[MicrobiomeSample]:
        joined = join_profiles(readings, context.answers)
        roles = {profile: control_kind(profile.id, infos.get(profile.id)) for profile in joined.samples}
        blanks = tuple(profile for profile, kind in roles.items() if kind == "negative")
        patients = [profile for profile, kind in roles.items() if not kind]
        declared = {name for name, info in infos.items() if info.specimen.kind is SpecimenKind.BLANK}
        controls = [profile.id for profile, kind in roles.items() if kind and profile.id not in declared]
        notes = [f"Taken as controls by their names: {listed(controls)}."] if controls else []
        known = known_controls(joined.samples, infos)
        return Measured(patients, joined.problems, [*joined.notes, *notes], blanks=blanks, known=known)

    def assess(
        self,
        measured: Measured[MicrobiomeSample],
        infos: Mapping[str, SampleInfo],
        model: Model,
        context: Context,
        job: Job,
    ) -> tuple[list[Finding], list[Control]]:
        from engine.assays.urobiome.scoring import findings

        by_folder: dict[PurePath, list[MicrobiomeSample]] = defaultdict(list)
        for blank in measured.blanks:
            by_folder[blank.run_folder].append(blank)
        blanks = {folder: findings.blanks_of(own, model.typed(Index)) for folder, own in by_folder.items()}
        fewest_reads = context.limits(KEY).whole(MIN_READS)
        found = []
        for done, profile in enumerate(measured.samples):
            job.step(done / len(measured.samples))
            own = blanks.get(profile.run_folder, findings.Blanks())
            found.append(findings.assess(profile, model, fewest_reads, own))
        return found, [state for each in blanks.values() for state in each.states]

    def predict(self, model: Model, features: Floats) -> Floats:
        return features @ model.typed(Index).weights

    def trainer(self) -> Trainer[MicrobiomeSample]:
        from engine.assays.urobiome.training.trainer import IndexTrainer

        return IndexTrainer()

    def profiles(self, samples: Sequence[MicrobiomeSample]) -> Floats:
        from engine.assays.urobiome.likeness import profiles

        return profiles(samples)

    def telling_values(self, sample: MicrobiomeSample, model: Model) -> list[list[str]]:
        from engine.assays.urobiome.likeness import telling_values

        return telling_values(sample, model.typed(Index))

    def stored_values(self, sample: MicrobiomeSample, model: Model) -> bytes:
        from engine.assays.urobiome.stored import stored_values

        return stored_values(sample)

    def restored(self, named: Sample, values: bytes) -> MicrobiomeSample:
        from engine.assays.urobiome.stored import restored

        return restored(named, values)

    def calibrator(self) -> Calibrator[MicrobiomeSample]:
        from engine.assays.urobiome.calibration import IndexCalibrator

        return IndexCalibrator()

    def adopted_parameters(self, model: Model, cohort: Group[MicrobiomeSample]) -> object:
        from engine.assays.urobiome.calibration import with_own_range

        return with_own_range(model.typed(Index), cohort)
