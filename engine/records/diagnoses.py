"""Diagnoses, which arrive weeks after the results. Each stays with its result through later versions."""

import sqlite3
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from engine.core.errors import InputError
from engine.domain.patient import Patient
from engine.domain.result import Result
from engine.domain.sample_info import Diagnosis, SampleInfo
from engine.records import rows
from engine.records.rows import DIAGNOSED
from engine.records.store import Store, log, required, transaction
from engine.records.suspension import review_models
from engine.workflow.assays import assay_named

_FROM_SAMPLE_SHEET = "from the sample sheet"


@dataclass(frozen=True)
class Outcome:
    diagnosis: Diagnosis = Diagnosis.UNSTATED
    stage: str = ""
    grade: str = ""

    def __str__(self) -> str:
        more = [f"{name} {value}" for name, value in (("stage", self.stage), ("grade", self.grade)) if value]
        return ", ".join([self.diagnosis.capitalize() or "None", *more])


def outcome_in(row: sqlite3.Row) -> Outcome:
    return Outcome(Diagnosis(row["diagnosis"]), row["stage"], row["grade"])


def _outcome(store: Store, record: int) -> Outcome | None:
    row = store.execute(DIAGNOSED.format("current.id = ?"), (record,)).fetchone()
    return row and outcome_in(row)


def outcome_of(record: int) -> Outcome:
    with transaction() as store:
        return _outcome(store, record) or Outcome()


def _insert(store: Store, record: int, outcome: Outcome, who: str, source: str) -> None:
    row = store.execute(DIAGNOSED.format("current.id = ?"), (record,)).fetchone()
    old, from_sheet = row and outcome_in(row), source == _FROM_SAMPLE_SHEET
    if outcome != (old or Outcome()) and not (from_sheet and row and not row["from_sheet"]):
        values = (record, outcome.diagnosis.value, outcome.stage, outcome.grade, from_sheet)
        store.execute("INSERT INTO diagnoses VALUES (NULL, ?, ?, ?, ?, ?)", values)
        action = "Diagnosis changed" if old else "Diagnosis entered"
        log(store, who, action, record, f"{outcome}{f' (was: {old})' if old else ''}; {source}")


def keep_from_sheet(store: Store, record: int, result: Result, who: str) -> None:
    """What was known when the sample was scored. It never overrules a diagnosis that was entered."""
    info, organ = result.info, assay_named(result.card.assay).organ
    if info.diagnosis in (Diagnosis.CANCER, Diagnosis.BENIGN) and not info.has_cancer_elsewhere(organ):
        _insert(store, record, Outcome(info.diagnosis, info.stage, info.grade), who, _FROM_SAMPLE_SHEET)


def enter(outcomes: Mapping[int, Outcome], who: str, source: str = "typed") -> list[str]:
    """By record; all or none. Returns what has become of the models that scored them."""
    who = required(who, "your name")
    models = set()
    with transaction(writing=True) as store:
        for record, outcome in outcomes.items():
            models.add(rows.row_of(store, record)["model_key"])
            if outcome.diagnosis is Diagnosis.OTHER:
                raise InputError("A diagnosis is cancer or benign.")
            _insert(store, record, outcome, who, source)
        return review_models(store, models, who)


@dataclass(frozen=True)
class Matched:
    """What a sheet of diagnoses would do to the record."""

    outcomes: dict[int, Outcome]
    lines: list[tuple[str, str, str]]  # for each row of the sheet: whose it is, its diagnosis, and what becomes of it


def match_sheet(infos: Sequence[SampleInfo], assay: str = "") -> Matched:
    """Against the results of one test, or of all."""
    by_sample, by_patient = defaultdict(list), defaultdict(list)
    matched = Matched({}, [])
    with transaction() as store:
        for row in store.execute(
            "SELECT * FROM results WHERE state IN ('draft', 'released') AND ? IN ('', assay)", (assay,)
        ):
            by_sample[row["sample"].casefold()].append(row)
            by_patient[row["patient"].casefold()].append(row)
        claims: dict[int, set[Outcome]] = defaultdict(set)
        found = []
        for info in infos:
            by_id = by_patient if info.sample == info.patient.id else by_sample
            named = by_id.get(info.sample.casefold(), [])
            people = {e.signoff.record: e.result.info.patient for e in rows.entries_of(store, [r["id"] for r in named])}
            own, why = _results_of(info, named, people)
            whose = people[own[0]["id"]] if own else Patient()
            label = "  ·  ".join(dict.fromkeys(filter(None, [info.sample, whose.id, whose.name])))
            found.append((info, Outcome(info.diagnosis, info.stage, info.grade), own, why, label))
            for row in own:
                claims[row["id"]].add(found[-1][1])
        for info, outcome, own, why, label in found:
            if any(len(claims[row["id"]]) > 1 for row in own):
                own, why = [], "another row gives the same result another diagnosis"
            old = {_outcome(store, row["id"]) or Outcome() for row in own}
            matched.outcomes.update({row["id"]: outcome for row in own if old != {outcome}})
            replaced = sorted(str(each) for each in old - {outcome, Outcome()})
            fate = "Entered before" if old == {outcome} else f"Replaces: {replaced[0]}" if replaced else "New"
            fate += f" ({', '.join(sorted({assay_named(row['assay']).short_title for row in own}))})"
            shown = info.diagnosis_word if info.diagnosis is Diagnosis.OTHER else str(outcome)
            matched.lines.append((label, shown, f"Not entered: {why}" if why else fate))
    return matched


def _results_of(
    info: SampleInfo, named: Sequence[sqlite3.Row], people: Mapping[int | None, Patient]
) -> tuple[list[sqlite3.Row], str]:
    """The results of the one specimen that this row can mean; or none, and why."""
    if doubt := next((f for f in info.faults if f.column in ("sample", "patient", "collected", "diagnosis")), None):
        return [], doubt.message
    if info.diagnosis not in (Diagnosis.CANCER, Diagnosis.BENIGN):
        return [], "it is neither cancer nor benign"
    if not named:
        return [], "no stored result has this ID"
    patient, day = info.patient.id.casefold(), str(info.specimen.collected or "")
    own = [row for row in named if not patient or row["patient"].casefold() in ("", patient)]
    own = [row for row in own if not day or row["collected"] in ("", day)]
    own = [row for row in own if info.patient.may_be(people[row["id"]])]
    if not own:
        return [], "the stored result is of another patient or collection date"
    if not (own := [row for row in own if not info.has_cancer_elsewhere(assay_named(row["assay"]).organ)]):
        return [], "it was tested for another cancer"
    # Without a patient ID, nothing shows that two results with one sample ID are of one person.
    specimens = {(r["patient"].casefold() or r["lineage"], r["sample"].casefold(), r["collected"]) for r in own}
    if len(specimens) > 1:
        return [], f"{len(specimens)} stored samples fit. Give the sample, the patient and the collection date"
    if len(sites := sorted({assay_named(row["assay"]).organ for row in own})) > 1:
        return [], f"it was tested for {' and '.join(sites)} cancer. Choose one test, and enter the sheet again"
    return own, ""
