"""The qPCR test, as the rest of UroCall sees it."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from engine.assays.qpcr import samples
from engine.assays.qpcr.layout import Layout, laid_out
from engine.assays.qpcr.panel import Panel
from engine.assays.qpcr.readers.grids import find_grids, read_grids
from engine.assays.qpcr.readers.headers import find_headers
from engine.assays.qpcr.readers.long_table import read_layout, read_plates
from engine.assays.qpcr.readers.rdml import read_rdml
from engine.assays.qpcr.readers.wide_table import find_markers, read_wide
from engine.assays.qpcr.scoring import findings, quality
from engine.assays.qpcr.scoring.controls import control_states
from engine.assays.qpcr.wells import KEY, Plate
from engine.core.arrays import Floats
from engine.core.errors import InputError
from engine.core.jobs import Job
from engine.core.options import Option
from engine.domain.assay import Context, Measured, Trainer
from engine.domain.details import BLANK, SampleInfo
from engine.domain.finding import Control, Finding
from engine.domain.model import Model
from engine.domain.reading import Claim, Reading, of_kind
from engine.files.sheet import Sheet
from engine.files.source import Source


class Qpcr:
    key = KEY
    title = "Prostate cancer, urinary RNA"
    short_title = "Prostate qPCR"
    men_only = True
    default_model = "prostate-demo"
    limits: tuple[Option, ...] = quality.LIMITS
    column_roles: tuple[str, ...] = ("Ct", "Well", "Sample", "Target", "Dye", "Type", "Omit", "Plate")
    side_sheets: tuple[str, ...] = (
        "sample setup",
        "plate setup",
        "amplification",
        "multicomponent",
        "raw data",
        "melt",
        "group result",
        "thermal profile",
        "run information",
        "experiment notes",
        "reagent",
        "standard curve",
        "technical analysis",
        "biogroup",
    )

    def read_file(self, source: Source, context: Context) -> Sequence[Reading] | None:
        return read_rdml(source)

    def claim(self, sheet: Sheet, context: Context) -> Claim:
        headers = find_headers(sheet)
        if any(header.cts for header in headers) or any(find_grids(sheet)):
            return Claim.CERTAIN
        if any("target" in header.roles for header in headers):
            return Claim.CERTAIN if any(header.is_layout for header in headers) else Claim.NO
        if find_markers(sheet):
            return Claim.CERTAIN
        return Claim.POSSIBLE if any(header.is_layout for header in headers) else Claim.NO

    def read_sheet(self, sheet: Sheet, source: Source, context: Context) -> Sequence[Reading]:
        headers = find_headers(sheet)
        if any(header.cts for header in headers):
            return read_plates(sheet, headers, source.file)
        if grids := list(find_grids(sheet)):
            return [read_grids(sheet, grids, source.file)]
        if any(header.is_layout for header in headers) and not (
            find_markers(sheet) and "target" not in headers[0].roles
        ):
            return [read_layout(sheet, headers, source.file)]
        return read_wide(sheet, source.file)

    def inspect(self, readings: Sequence[Reading], context: Context) -> dict[str, Any]:
        plates = of_kind(readings, Plate)
        if not plates:
            raise samples.named_plates(readings, context.answers)[1][0]
        wells = []
        for plate in plates:
            with suppress(InputError):  # inspecting needs no layout
                plate = laid_out(plate, plates, of_kind(readings, Layout), context.answers)
            wells += [
                {
                    "well": w.position,
                    "sample": w.sample,
                    "target": w.target,
                    "ct": w.ct,
                    "state": w.state,
                    "role": w.role,
                    "dye": w.dye or None,
                    "plate": plate.title,
                }
                for w in plate.wells
            ]
        return {"wells": wells}

    def measure(self, readings: Sequence[Reading], infos: Mapping[str, SampleInfo], context: Context) -> Measured:
        return samples.measure(readings, {name for name, info in infos.items() if info.specimen == BLANK}, context)

    def assess(
        self, measured: Measured, infos: Mapping[str, SampleInfo], model: Model, context: Context, job: Job
    ) -> tuple[list[Finding], list[Control]]:
        found = findings.assess(measured.samples, infos, model, context.limits, job)
        return found, list(control_states(measured.controls, context.limits))

    def predict(self, model: Model, features: Floats) -> Floats:
        return model.typed(Panel).scores(features)

    def trainer(self) -> Trainer:
        from engine.assays.qpcr.training.trainer import PanelTrainer

        return PanelTrainer()
