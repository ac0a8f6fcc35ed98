"""Short ways to make input and to run the engine on it."""

import io
import zipfile
from dataclasses import replace

import numpy as np
import openpyxl
import pandas as pd
import pypdf

from engine.core.options import Choices
from engine.domain.context import Context
from engine.domain.letterhead import Letterhead
from engine.domain.model import Evidence
from engine.domain.settings import Settings
from engine.records import model_notes, queries
from engine.records.amending import Amendment, amend
from engine.records.looks import note_if_failed
from engine.records.review import Decision, decide
from engine.records.store import transaction
from engine.records.view import LabRecord
from engine.workflow.assays import assay_named
from engine.workflow.evaluation.calibrate import calibrate
from engine.workflow.evaluation.calibration_report import calibration_proof
from engine.workflow.evaluation.enrolment import enrol
from engine.workflow.evaluation.references import choose_references
from engine.workflow.evaluation.train import train
from engine.workflow.intake import expand
from engine.workflow.models.library import find_model
from engine.workflow.open_batch import OpenBatch
from engine.workflow.run import Run

PANEL_CTS = {
    "ACTB": 24.0, "18S": 16.0, "PCA3": 30.5, "TMPRSS2:ERG": 33.0, "miR-125b-5p": 27.0, "miR-141-5p": 32.0,
    "miR-17-3p": 32.5, "miR-24-3p": 26.0, "miR-30b-5p": 28.0, "miR-30c-5p": 27.0, "miR-31-5p": 30.0,
}  # fmt: skip
PORPHYROMONAS = 12.65 / 70.03  # its MDA over the sum of the seven
SPHINGOMONAS = 8.55 / 70.03
POSITIVE_INDEX = PORPHYROMONAS / 4 - SPHINGOMONAS / 40  # of 1,000 and 100 reads among 4,000
CONTROLS = [
    *(("Positive control", target, 25) for target in PANEL_CTS),
    *(("NTC", target, "Undetermined") for target in PANEL_CTS),
]


def adopted(name):
    """A bundled model as a lab's own, so that it makes real calls and the published index's 0.1% rule is off."""
    model = find_model(name)
    return replace(model, card=replace(model.card, evidence=Evidence.LOCAL))


def opened(*paths, answers=None, lot="", **settings):
    batch = OpenBatch(
        Settings(**settings),
        LabRecord(),
        Run(operator="Operator 1", lots={"": lot or ""}, answers=answers or {}),
        lot is None,
    )
    batch.read(expand(paths))
    return batch


def read(*paths, **settings):
    return opened(*paths, **settings).readings


def batch(*paths, model=None, **options):
    return opened(*paths, **options).score(find_model(model) if isinstance(model, str) else model)


def score(*paths, **options):
    """Results by sample. Any problem is raised, as the command line would report it."""
    scored = batch(*paths, **options)
    if scored.problems:
        raise scored.problems[0]
    return {result.sample: result for result in scored.results}


def weighed(*paths):
    """Results of the genus index, whatever the share of its healthy side."""
    return score(*paths, model=adopted("wci-genus"))


def inspect(*paths):
    readings = read(*paths)
    found = assay_named(readings[0].assay).inspect(readings, Context())
    return {found.of: found.rows}


def codes(result):
    return {flag.code for flag in result.flags}


def pool(*paths, answers=None):
    return opened(*paths, answers=answers, lot=None).pool()


def trained(*paths, answers=None, **options):
    context, choices = Context(answers=answers or {}), Choices(options)
    return train(enrol(pool(*paths, answers=answers), choices, context), choices, context)


def table(rows, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def plate(cts=None, sample="P1", extra=()):
    """A hand-made long table of the whole panel. A target set to None is left out."""
    wells = [(sample, target, ct) for target, ct in (PANEL_CTS | (cts or {})).items() if ct is not None] + list(extra)
    return table(
        [
            ("Well", "Sample", "Target", "Ct"),
            *((f"{'ABCDEFGH'[n // 12]}{n % 12 + 1}", *well) for n, well in enumerate(wells)),
        ]
    )


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name.replace("_", " "))
        for row in rows:
            sheet.append(row)
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def zipped(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return content.getvalue()


def unzipped(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def pdf_pages(path):
    return [" ".join(page.extract_text().split()) for page in pypdf.PdfReader(path).pages]


def sheet_rows(path, name):
    header, *rows = openpyxl.load_workbook(path)[name].values
    return [dict(zip(header, row, strict=True)) for row in rows]


def write_noise_genomes(folder, samples, patients=None, signal=None):
    """Windows and bins of noise that a patient's samples share, plus each sample's `signal` in the first 40 of each."""
    random = np.random.default_rng(7)
    patients = np.arange(len(samples)) if patients is None else patients
    parts = []
    for size, level in ((300, 0.4), (1_000_000, 0)):
        values = random.normal(size=(240, max(patients) + 1))[:, patients]
        values[:40] += 0 if signal is None else signal
        regions = [f"chr{1 + n // 40}:{n % 40 * size}-{(n % 40 + 1) * size}" for n in range(240)]
        parts.append(pd.DataFrame(level + 0.05 * values, regions, samples).round(4))
    pd.concat(parts).rename_axis("region").to_csv(folder / "genomes.csv")
    return folder / "genomes.csv"


def calibrated(*paths, model=None, in_use=None, **options):
    batch, choices = opened(*paths, lot=None), Choices(options)
    cohort = batch.pool()
    start = find_model(model or cohort.assay.calibration_model)
    done = calibrate(choose_references(cohort, start, choices, batch.context), choices, batch.context)
    note_if_failed(done.verification, Settings(default_models=in_use or {}))
    if not done.obstacle:
        model_notes.keep(calibration_proof(done))
    return done


def as_own(paths, folder):
    """Synthetic text files with IDs that no longer say so, as a lab's own would be."""
    folder.mkdir(exist_ok=True)
    for path in paths:
        (folder / path.name).write_text(path.read_text("utf-8").replace("DEMO-", ""), "utf-8")
    return folder


def verify(*keys):
    """Puts these models in the record as Verified, without the patients that it takes."""
    with transaction(writing=True) as store:
        statement = "INSERT OR IGNORE INTO model_states (model, assay, state, reason) VALUES (?, '', 'verified', '')"
        store.executemany(statement, [(key,) for key in keys])


def release(records, head=None, reason="", approver="Director"):
    """As if their models were Verified."""
    verify(*{entry.result.model_key for entry in queries.entries(records)})
    decide([Decision(record, True, comment="Seen") for record in records], approver, head or Letterhead(), reason)


def amended(record, patient, reason="Wrong label", collected=None):
    return amend(record, "Operator 2", Amendment(patient, collected, reason), Settings())


class Urines:
    """Men's Cts, with a sample sheet. Cancer raises PCA3 by `effect` SDs."""

    def __init__(self, write, effect=2.5, seed=1):
        self.write, self.effect, self.random = write, effect, np.random.default_rng(seed)

    def files(self, prefix, cancer, with_diagnoses=True, batches=0, shift=0, **more):
        cancer, names = np.array(cancer), [f"{prefix}{n}" for n in range(len(cancer))]
        reference = self.random.normal(20, 0.5, len(cancer))
        pca3 = reference + 10 - shift - self.effect * cancer + self.random.normal(size=len(cancer))
        cts = pd.DataFrame({"sample": names, "ACTB": reference + 4, "18S": reference - 4, "PCA3": pca3})
        sheet = pd.DataFrame({"sample": names, "patient": [f"H-{name}" for name in names], "sex": "M", "age": 66})
        sheet = sheet.assign(diagnosis=np.where(cancer, "cancer", "benign")) if with_diagnoses else sheet
        sheet = sheet.assign(batch=np.arange(len(names)) // 2 % batches) if batches else sheet
        return (
            self.write(f"{prefix}-cts.csv", cts.assign(**{"TMPRSS2:ERG": "Undetermined"}).round(2).to_csv(index=False)),
            self.write(f"{prefix}-sheet.csv", sheet.assign(**more).to_csv(index=False)),
        )
