"""What amends a released result when it is scored again, and what does not."""

from dataclasses import dataclass, replace

import pytest

from engine.domain.finding import Check, Effect, Flag, Status
from engine.domain.letterhead import Letterhead
from engine.domain.result import Call, Result
from engine.records.saving import save_batch
from tests.helpers import batch, release

COUNTS = "Genus,U-1\nPorphyromonas,1000\nSphingomonas,100\nEscherichia,2900\n"


@dataclass(frozen=True, kw_only=True)
class WithNewField(Result):
    added_later: str = "anything"


def of_patient(result, **details):
    return replace(result, info=replace(result.info, patient=replace(result.info.patient, **details)))


SAME = {
    "a new field": lambda r: WithNewField(**vars(r)),
    "other wording": lambda r: replace(r, flags=tuple(replace(f, message="Reworded.") for f in r.flags), baseline="x"),
    "a new check": lambda r: replace(r, checks=(*r.checks, Check("New", "1", "2", Status.PASSED))),
    "other pictures": lambda r: replace(r, pictures=()),
    "the last digits": lambda r: replace(r, score=r.score + 1e-14),
}
DIFFERENT = {
    "call": lambda r: replace(r, call=Call.NEGATIVE),
    "score": lambda r: replace(r, score=r.score + 1e-6),
    "measurement": lambda r: replace(r, features=r.features | {"Porphyromonas": 0.3}),
    "reason": lambda r: replace(r, flags=(Flag("low_depth", "Too few reads.", Effect.INVALID),)),
    "patient's name": lambda r: of_patient(r, name="Patient B"),
    "patient's age": lambda r: of_patient(r, age=71),
    "model": lambda r: replace(r, card=replace(r.card, version="99")),
}


@pytest.mark.parametrize("change", [*SAME, *DIFFERENT])
def test_only_a_fact_amends_a_released_result(change, write):
    scored = batch(write("t.csv", COUNTS), write("s.csv", "sample,name,sex,age\nU-1,Patient A,M,70\n"))
    save_batch(scored, Letterhead())
    release([1], Letterhead())
    again = replace(scored, results=[(SAME | DIFFERENT)[change](scored.results[0])])
    signoff = save_batch(again, Letterhead(), insist=True).entries[0].signoff
    assert (signoff.record, signoff.amends) == ((1, None) if change in SAME else (2, 1))
