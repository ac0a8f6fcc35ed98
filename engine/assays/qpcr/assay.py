"""The qPCR test, as the rest of UroCall sees it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from engine.assays.qpcr import samples
from engine.assays.qpcr.layout_matching import laid_out_if_it_can_be
from engine.assays.qpcr.limits import LIMITS
from engine.assays.qpcr.markers import PAPER_PANEL
from engine.assays.qpcr.psa import PSA
from engine.assays.qpcr.readers import grids, layout_table, long_table, mic, rdml, side_tables, wide_table
from engine.assays.qpcr.samples import QpcrSample
from engine.assays.qpcr.wells import KEY, Plate
from engine.core.arrays import Floats
from engine.core.jobs import Job
from engine.domain.assay import Analysed, Assay, Calibrator, InputSwitch, Inspection, QualityStudy, Trainer
from engine.domain.context import Context
from engine.domain.finding import Control, Finding
from engine.domain.model import Model
from engine.domain.reading import Reading, of_kind
from engine.domain.sample import Measured, Sample
from engine.domain.sample_info import SampleInfo
from engine.domain.specimen import SpecimenKind


def _standard_curves(readings: Sequence[Reading], context: Context) -> Analysed:
    from engine.assays.qpcr.standard_curve_report import curve_study

    return curve_study(readings, context)


class Qpcr(Assay[QpcrSample]):
    key = KEY
    title = "Prostate cancer, urinary RNA"
    short_title = "Prostate qPCR"
    tag = "qPCR"
    organ = "prostate"
    input_title = "qPCR plate"
    looks_for = "Ct (Cq) column"
    blurb = "Prostate cancer, from urinary RNA. The instrument's own export, or a table of Ct values."
    icon = "M3 6h18v12H3zM7.500 10v.2M12 10v.2M16.500 10v.2M7.500 14v.2M12 14v.2M16.500 14v.2"
    default_model = "prostate-demo"
    calibration_model = "prostate-exometh"
    to_collect = (
        "Collect urine from at least 20 men with a negative biopsy, and 10 or more with prostate cancer (20 are "
        "better). Run PCA3, TMPRSS2:ERG, ACTB and 18S on at least three plates, with both kinds of patient on each. "
        "Give each man's PSA and age, for a better score."
    )
    causes_of_no_signal = (
        ("Primer-dimer", "It gives a believable Ct in every sample. Check the melt curves and the no-template wells."),
        ("A marker that never amplifies", "See under Baseline how often each was detected, and run its control."),
        ("Swapped primers or targets", "Check each target's name against the mix in its wells."),
        ("Too little prostate RNA", "Use the first urine that is passed, and keep it cold until it is extracted."),
    )
    training_goal = "the nine-marker panel"
    men_only = True
    limits = LIMITS
    sheet_fields = (PSA,)
    file_readers = (rdml.READER, mic.WORKBOOK_READER)
    sheet_readers = (
        mic.TEXT_READER,
        side_tables.READER,
        long_table.READER,
        grids.READER,
        layout_table.READER,
        wide_table.READER,
    )
    switches = (
        InputSwitch("layout", "a plate layout"),
        InputSwitch("values", "what a sample × marker table holds (default: ct)", ("ct", "expression")),
    )
    column_roles = ("Ct", "Well", "Sample", "Target", "Dye", "Type", "Omit", "Plate")
    side_sheets = side_tables.SIDE_SHEETS
    quality_studies = (
        QualityStudy(
            "curve",
            "qPCR standard curves",
            "Drop the export of a dilution series here. Its wells need the type Standard and a Quantity. Five tenfold "
            "steps give the efficiency; many wells at quantities where some fail give the detection limit.",
            _standard_curves,
        ),
    )

    def inspect(self, readings: Sequence[Reading], context: Context) -> Inspection:
        plates = of_kind(readings, Plate)
        if not plates:
            raise samples.named_plates(readings, context.answers)[1][0]
        wells: list[dict[str, object]] = []
        for plate in plates:
            plate = laid_out_if_it_can_be(plate, readings, context.answers)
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
        return Inspection("wells", wells)

    def measure(
        self, readings: Sequence[Reading], infos: Mapping[str, SampleInfo], context: Context
    ) -> Measured[QpcrSample]:
        from engine.assays.qpcr.scoring.controls import control_states

        blanks = {name for name, info in infos.items() if info.specimen.kind is SpecimenKind.BLANK}
        measured, plates = samples.measure(readings, blanks, context)
        return replace(measured, controls=list(control_states(plates, context.limits(KEY))))

    def assess(
        self, measured: Measured[QpcrSample], infos: Mapping[str, SampleInfo], model: Model, context: Context, job: Job
    ) -> tuple[list[Finding], Sequence[Control]]:
        from engine.assays.qpcr.scoring import findings

        return findings.assess(measured.samples, infos, model, context.limits(KEY), job), measured.controls

    def predict(self, model: Model, features: Floats) -> Floats:
        from engine.assays.qpcr.panel import Panel

        return model.typed(Panel).scores_of_rows(features)

    def trainer(self) -> Trainer[QpcrSample]:
        from engine.assays.qpcr.training.trainer import PanelTrainer

        return PanelTrainer()

    def profiles(self, samples: Sequence[QpcrSample]) -> Floats:
        from engine.assays.qpcr.likeness import profiles

        return profiles(samples)

    def telling_values(self, sample: QpcrSample, model: Model) -> list[list[str]]:
        from engine.assays.qpcr.likeness import telling_values

        return telling_values(sample, model.card.inputs)

    def stored_edits(self, reading: Reading) -> bytes:
        from engine.assays.qpcr.stored import stored_edits

        return stored_edits(reading) if isinstance(reading, Plate) else b""

    def planned_readings(self, plan: bytes) -> int:
        from engine.assays.qpcr.plan import unpacked_plan

        return len(unpacked_plan(plan).plates)

    def with_edits(self, reading: Reading, edits: bytes) -> Reading:
        from engine.assays.qpcr.stored import with_edits

        return with_edits(reading, edits) if isinstance(reading, Plate) else reading

    def stored_values(self, sample: QpcrSample, model: Model) -> bytes:
        from engine.assays.qpcr.stored import stored_values

        return stored_values(sample)

    def restored(self, named: Sample, values: bytes) -> QpcrSample:
        from engine.assays.qpcr.stored import restored

        return restored(named, values)

    def serves_training_goal(self, sample: QpcrSample) -> bool:
        return all(name in sample.values for name in PAPER_PANEL)

    def calibrator(self) -> Calibrator[QpcrSample]:
        from engine.assays.qpcr.calibration import PanelCalibrator

        return PanelCalibrator()
