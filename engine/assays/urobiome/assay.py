"""The microbiome test, as the rest of UroCall sees it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from engine.assays.urobiome.index import Index
from engine.assays.urobiome.lineage import display_name
from engine.assays.urobiome.profiles import MicrobiomeSample, join_profiles
from engine.assays.urobiome.readers.biom import read_biom_or_artifact
from engine.assays.urobiome.readers.kraken import is_kraken_report, read_kraken_report
from engine.assays.urobiome.readers.shape import find_shape
from engine.assays.urobiome.readers.tables import read_table
from engine.assays.urobiome.readings import KEY
from engine.assays.urobiome.scoring import findings
from engine.core.arrays import Floats
from engine.core.errors import listed
from engine.core.jobs import Job
from engine.core.options import Option
from engine.domain.assay import Context, Measured, Trainer
from engine.domain.control_names import control_named
from engine.domain.details import BLANK, SampleInfo
from engine.domain.finding import Control, Finding
from engine.domain.model import Model
from engine.domain.reading import Claim, Reading
from engine.files.column_mapping import UnknownColumns
from engine.files.sheet import Sheet
from engine.files.source import Source


class Urobiome:
    key = KEY
    title = "Bladder cancer, urinary microbiome"
    short_title = "Microbiome"
    default_model = "wci-genus"
    men_only = False
    limits: tuple[Option, ...] = (findings.MIN_READS,)
    column_roles: tuple[str, ...] = ("Taxonomy", "Genus", "Species", "Feature ID", "Sample", "Reads")
    side_sheets: tuple[str, ...] = ()

    def read_file(self, source: Source, context: Context) -> Sequence[Reading] | None:
        return read_biom_or_artifact(source)

    def claim(self, sheet: Sheet, context: Context) -> Claim:
        if is_kraken_report(sheet):
            return Claim.CERTAIN
        shape = find_shape(sheet)
        return shape.claim if shape else Claim.NO

    def read_sheet(self, sheet: Sheet, source: Source, context: Context) -> Sequence[Reading]:
        if is_kraken_report(sheet):
            return [read_kraken_report(sheet, source)]
        if shape := find_shape(sheet):
            return [read_table(shape, source)]
        raise UnknownColumns(sheet, f"{sheet.title}: found no taxon names beside counts. Point at the taxonomy column.")

    def inspect(self, readings: Sequence[Reading], context: Context) -> dict[str, Any]:
        profiles, problems = join_profiles(readings, context.answers)
        if problems:
            raise problems[0]
        return {
            "samples": [
                {
                    "id": profile.id,
                    "total": float(profile.amounts.sum()),
                    "genera": {
                        display_name(g): n for g, n in profile.by_name("genus", counted_only=False).items() if g
                    },
                }
                for profile in profiles
            ]
        }

    def measure(self, readings: Sequence[Reading], infos: Mapping[str, SampleInfo], context: Context) -> Measured:
        profiles, problems = join_profiles(readings, context.answers)

        def role(profile: MicrobiomeSample) -> str:
            info = infos.get(profile.id)
            if info and info.specimen == BLANK:
                return "negative"
            return "" if info and (info.sex or info.years) else control_named(profile.id)  # Mr Blank is a patient

        roles = {profile: role(profile) for profile in profiles}
        blanks = tuple(profile for profile, kind in roles.items() if kind == "negative")
        patients = [profile for profile, kind in roles.items() if not kind]
        declared = {name for name, info in infos.items() if info.specimen == BLANK}
        controls = [profile.id for profile, kind in roles.items() if kind and profile.id not in declared]
        return Measured(
            patients,
            problems,
            blanks,
            [f"Taken as controls by their names, and not scored: {listed(controls)}."] if controls else [],
        )

    def assess(
        self, measured: Measured, infos: Mapping[str, SampleInfo], model: Model, context: Context, job: Job
    ) -> tuple[list[Finding], list[Control]]:
        # A blank speaks for its own run: its table, or its folder where each sample has a file.
        by_folder: dict[Path, list[MicrobiomeSample]] = defaultdict(list)
        for blank in measured.controls:
            by_folder[Path(blank.sources[0].path).parent].append(blank)
        blanks = {folder: findings.blanks_of(own, model.typed(Index)) for folder, own in by_folder.items()}
        fewest_reads = context.limits.whole(findings.MIN_READS)
        found = []
        for done, profile in enumerate(measured.samples):
            job.step(done / len(measured.samples))
            own = blanks.get(Path(profile.sources[0].path).parent, findings.Blanks())
            found.append(findings.assess(profile, model, fewest_reads, own))
        return found, [state for each in blanks.values() for state in each.states]

    def predict(self, model: Model, features: Floats) -> Floats:
        return features @ model.typed(Index).weights

    def trainer(self) -> Trainer:
        from engine.assays.urobiome.training.trainer import IndexTrainer

        return IndexTrainer()
