"""Amending whose a released result is. The call is decided again for that patient."""

import sqlite3
import zlib
from dataclasses import dataclass, replace
from datetime import date

from engine.core.clock import now
from engine.core.errors import InputError
from engine.core.jobs import UNWATCHED
from engine.domain.consistency import impossibilities
from engine.domain.context import Context
from engine.domain.correction import Correction
from engine.domain.finding import Effect, Flag
from engine.domain.model import ModelState
from engine.domain.patient import Patient
from engine.domain.result import IDENTITY_CODES, Call, Result
from engine.domain.sample import Measured, Sample
from engine.domain.sample_info import SampleInfo
from engine.domain.settings import Settings
from engine.domain.signoff import Signoff, Standing
from engine.records import patients, rows
from engine.records.changes import drop_pending_amendments
from engine.records.diagnoses import keep_from_sheet
from engine.records.model_states import recorded_in
from engine.records.store import Store, log, required, transaction
from engine.workflow.assays import assay_named
from engine.workflow.directory import Identity
from engine.workflow.identity_flags import population_flags
from engine.workflow.models.library import all_models
from engine.workflow.scoring import score_samples

_ABOUT_THE_PATIENT = {*IDENTITY_CODES, "outside_population", "population_unknown", "wrong_specimen", "detail_unread"}


@dataclass(frozen=True)
class Amendment:
    patient: Patient  # as typed. What the record knows of that ID fills the gaps
    collected: date | None
    reason: str


def amend(record: int, who: str, change: Amendment, settings: Settings) -> int:
    """Returns the new draft, which replaces the original once it is released."""
    who, reason = required(who, "your name"), required(change.reason, "the reason for the amendment")
    with transaction(writing=True) as store:
        row, (entry,) = rows.row_of(store, record), rows.entries_of(store, [record])
        if row["state"] != Standing.RELEASED:
            raise InputError("Only a released result can be amended. To change a draft, open its run.")
        old = entry.result
        if recorded_in(store, old.model_key) is not ModelState.VERIFIED:
            raise InputError(
                f"Its model, {old.card.name}, is not Verified, so an amendment could not be released. "
                "If this result is wrong, retract it."
            )
        info = _amended_info(store, row, old.info, change)
        if info == old.info:
            raise InputError("Nothing is changed.")
        amended = _decided_again(store, record, old, info, settings)
        drop_pending_amendments(store, row, who)
        signoff = Signoff(
            now(), who, row["lot"], row["instrument"], amends=record, reason=reason, retest_of=row["retest_of"]
        )
        signoff = replace(signoff, version=rows.next_version(store, row["lineage"]), changes=amended.changes_from(old))
        # It answers to the same input as the original, so that opening the run again does not undo it.
        links = rows.Links(row["run"], row["controls"], row["card"], row["letterhead"], row["lineage"])
        new = rows.insert(store, amended, row["digest"], signoff, links)
        store.execute(
            "INSERT INTO measurements SELECT ?, fingerprint, trainable, body FROM measurements WHERE result = ?",
            (new, record),
        )
        keep_from_sheet(store, new, amended, who)
        before, after = old.info.details, info.details
        changed = [
            f"{column} “{before.get(column, '')}” to “{after.get(column, '')}”"
            for column in ("patient", "name", "sex", "born", "collected")
            if before.get(column) != after.get(column)
        ]
        log(store, who, "Amended", new, "; ".join([reason, *changed]))
        return new


def _amended_info(store: Store, row: sqlite3.Row, old: SampleInfo, change: Amendment) -> SampleInfo:
    typed = change.patient
    others = (
        [each for each in patients.rows_of(store, typed.id) if each["lineage"] != row["lineage"]] if typed.id else []
    )
    known = patients.known(others)
    if not replace(typed, name="").may_be(known):
        raise InputError(f"The record has another sex or birth date for patient {typed.id} (record {others[0]['id']}).")
    born = typed.born or known.born
    patient = Patient(typed.id, typed.name or known.name, typed.sex or known.sex, born, None if born else typed.age)
    specimen = replace(old.specimen, collected=change.collected)
    is_another = old.patient.id and old.patient.id.casefold() != typed.id.casefold()
    # Nothing of the first patient's, such as a PSA or a diagnosis, may stay.
    info = SampleInfo(specimen, patient) if is_another else replace(old, specimen=specimen, patient=patient)
    if fault := next(impossibilities(info), None):
        raise InputError(fault.message)
    if not is_another and (born, change.collected) == (old.patient.born, old.specimen.collected) and born:
        return replace(info, patient=replace(patient, age=old.patient.age))
    return replace(info, patient=replace(patient, age=info.years))


def _decided_again(store: Store, record: int, old: Result, info: SampleInfo, settings: Settings) -> Result:
    if _what_counts(info) == _what_counts(old.info) and not old.is_in_doubt:
        return replace(old, info=info)
    assay = assay_named(old.card.assay)
    own = [flag for flag in old.flags if flag.code not in _ABOUT_THE_PATIENT]
    flags = [*own, *population_flags(info, old.card.population, assay.men_only)]
    values = store.execute("SELECT body FROM measurements WHERE result = ?", (record,)).fetchone()
    model = next((each for each in all_models()[0] if each.key == old.model_key), None)
    if not any(flag.effect.blocks for flag in flags):
        if values and model:
            sample = assay.restored(Sample(id=old.sample, sources=old.sources), zlib.decompress(values[0]))
            whose = {old.sample: Identity(info, Correction(old.sample, frozenset()), info)}
            context = Context(settings, model_state=lambda model: ModelState.VERIFIED)
            (new,), _ = score_samples(assay, Measured([sample]), whose, model, context, UNWATCHED)
            more = [flag for flag in own if flag.code not in {each.code for each in new.flags} | {"near_cutoff"}]
            kept = {name: getattr(old, name) for name in ("companions", "checks", "remarks", "pictures", "adjustments")}
            return replace(new, flags=(*new.flags, *more), card=old.card, prevalence=old.prevalence, **kept)
        message = (
            "The call cannot be decided again without its model and measured values. "
            "Open the run, and edit the details there."
        )
        flags.append(Flag("details_in_doubt", message, Effect.NO_CALL))
    call = Call.INVALID if old.call is Call.INVALID else Call.NO_CALL
    flags.sort(key=lambda flag: not flag.effect.blocks)
    unscored = replace(old, score=None, marker_score=None, contributions={}, baseline="", facts=(), second_result=None)
    return replace(unscored, info=info, call=call, flags=tuple(flags))


def _what_counts(info: SampleInfo) -> object:
    return info.patient.sex, info.years, info.fields
