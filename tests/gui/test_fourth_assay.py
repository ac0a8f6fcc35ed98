"""A toy test, defined here alone, goes from a dropped file to a call, a PDF and a stored result."""

from dataclasses import dataclass

import numpy as np
import pytest

from engine.core.options import Option
from engine.domain.assay import Assay
from engine.domain.finding import Effect, Finding, Flag
from engine.domain.model import WHOLE, Evidence, ModelCard, Population, measured_reference
from engine.domain.reading import Claim, Reading, SheetReader, of_kind
from engine.domain.sample import Measured, Sample
from engine.records import queries
from engine.workflow.assays import ASSAYS
from engine.workflow.models.file import seal
from engine.workflow.models.library import add_model

MOST_COLOUR = Option("most_colour", "Darkest colour", 9.0)


@dataclass(frozen=True, kw_only=True, eq=False)
class Colours(Reading):
    by_sample: dict


@dataclass(frozen=True, kw_only=True, eq=False)
class Strip(Sample):
    colour: float


def sniff(sheet, columns):
    return Claim.CERTAIN if sheet.top[0] == ["strip", "colour"] else Claim.NO


def read(sheet, source, columns):
    colours = {name: float(colour) for name, colour in sheet.rows[1:]}
    return [Colours(assay="dipstick", file=source.file, kind="Strip colours", by_sample=colours)]


class Dipstick(Assay[Strip]):
    key, default_model = "dipstick", "tenths"
    title = short_title = tag = "Dipstick"
    input_title, looks_for, blurb, icon = "Strip table", "colours", "A toy.", "M4 12h16"
    limits = (MOST_COLOUR,)
    sheet_readers = (SheetReader(sniff, read),)

    def measure(self, readings, infos, context):
        tables = of_kind(readings, Colours)
        return Measured([Strip(id=n, sources=(t.file,), colour=c) for t in tables for n, c in t.by_sample.items()])

    def assess(self, measured, infos, model, context, job):
        limit = context.limits(self.key).number(MOST_COLOUR)
        too_dark = (Flag("too_dark", "The strip is too dark to read.", Effect.INVALID),)
        return [
            Finding(
                sample=strip.id,
                sources=strip.sources,
                score=float(self.predict(model, np.array([[strip.colour]]))[0]),
                features={"Colour": strip.colour},
                flags=too_dark if strip.colour > limit else (),
            )
            for strip in measured.samples
        ], ()

    def predict(self, model, features):
        return features[:, 0] * model.parameters["weight"]


@pytest.fixture
def dipstick():
    scores = np.linspace(0, 1, 20)
    references = {WHOLE: measured_reference(scores > 0.5, scores, None, 0.5, "Halfway.", "Made up.")}
    card = ModelCard("tenths", "Tenths", "1", "dipstick", Evidence.LOCAL, Population(), ("Colour",), references, "", "")
    ASSAYS.append(Dipstick())
    add_model(seal(ASSAYS[-1], card, {"weight": 0.1}, [[1.0]]))
    yield
    ASSAYS.pop()


def test_a_fourth_assay_needs_no_other_change(dipstick, user, write):
    assert "Strip table" in user.sees()
    user.drop(
        write("strips.csv", "Strip,Colour\nA,8\nB,2\nC,9.5\n"), write("s.csv", "sample,patient\nA,MRN-1\nB,\nC,\n")
    )
    assert sorted(user.rows()) == [("A", "Positive"), ("B", "Negative"), ("C", "Invalid")]

    stored = {entry.result.sample: entry.result for entry in queries.entries([1, 2, 3])}
    assert (stored["A"].score, stored["A"].info.patient.id) == (pytest.approx(0.8), "MRN-1")

    assert any("Dipstick" in page and "Score 0.800, cut-off 0.500" in page for page in user.export_pdfs().values())
