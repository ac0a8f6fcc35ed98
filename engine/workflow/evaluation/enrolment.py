"""Who is in a cohort, and who is not and why."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from engine.core.errors import InputError, Question, counted, listed
from engine.core.jobs import Job
from engine.core.options import Choices
from engine.domain.assay import Assay
from engine.domain.cohort import Cohort, Group, ListedSamples
from engine.domain.context import Context
from engine.domain.finding import Control
from engine.domain.model import Model, ModelState, Population
from engine.domain.past import Past
from engine.domain.reading import Reading
from engine.domain.result import Result
from engine.domain.sample import Measured, Sample, fingerprint_of
from engine.domain.sample_info import Diagnosis, SampleInfo, patient_of
from engine.domain.specimen import SpecimenKind
from engine.files.source import SourceFile
from engine.stats.repeats import repeated_pairs
from engine.workflow.assays import assays_in
from engine.workflow.directory import Directory, Identity
from engine.workflow.identity_flags import identity_flags, population_flags
from engine.workflow.scoring import gather, score_samples

FEWEST_PATIENTS = 10  # of each diagnosis, for a model to be trained or adopted
_OUTDATED = "Measured before this test's model was suspended, so it cannot show that the assay works now"
_TUMOUR = (SpecimenKind.TISSUE, Diagnosis.CANCER)


@dataclass(frozen=True)
class Pool(ListedSamples[Sample]):
    assay: Assay[Sample]
    past: Past
    controls: Sequence[Control]
    answers: Mapping[str, str]
    has_scored_controls: bool
    # For a cohort from History: of its Positives, and then its Negatives, how many have a diagnosis, and of how many.
    diagnosed: tuple[tuple[int, int], tuple[int, int]] | None = None
    records: Mapping[str, int] = field(default_factory=dict)  # and each sample's record, which says which is the later

    @property
    def _unnamed(self) -> list[str]:
        left_out = self.unlabelled()
        return sorted(name for name, info in self.infos.items() if not info.patient.id and name not in left_out)

    @property
    def patients_question(self) -> Question | None:
        """Two urines of one patient would pass for two patients. None if the sheet or the user has settled that."""
        unnamed = self._unnamed
        key = f"one_each:{fingerprint_of([*unnamed, *sorted(file.sha256 for file in self.files)])}"
        if not unnamed or self.is_example or self.answers.get(key):
            return None
        message = (
            f"There is no patient ID for {counted(len(unnamed), 'sample')}. Is each from a different patient? "
            "If anyone gave two, add a column “patient” to the sample sheet, and drop it again."
        )
        return Question(message, key, {"yes": "Each is from a different patient"})


@dataclass(frozen=True)
class Enrolment(Cohort[Sample]):
    pool: Pool
    left_out: Mapping[str, str]
    failed: Sequence[Diagnosis] = ()  # of the training samples that were left out for failing a check

    @property
    def groups(self) -> dict[str, Group[Sample]]:
        return {"Training": self.training, "Test set": self.test, "Marker discovery": self.markers}

    @property
    def obstacle(self) -> str:
        """Why training cannot start; "" if it can."""
        return too_few(self.training, FEWEST_PATIENTS, "Training", self.left_out)


def make_pool(readings: Sequence[Reading], context: Context) -> Pool:
    present = assays_in(readings)
    if len(present) != 1:
        found = (
            f"These are files of {' and '.join(a.short_title for a in present)}."
            if present
            else "There are no measurements yet."
        )
        raise InputError(f"{found} Give the data files of one test, and a sample sheet.")
    directory = Directory(readings, context.corrections)
    measured = gather(present[0], readings, directory, context)
    if measured.problems:
        raise measured.problems[0]
    if not measured.samples:
        raise InputError(
            "These files hold no patient's sample. Names such as “Neg 1” and “Blank” are taken as controls."
        )
    identities = directory.match(measured.samples)
    if not any(info.diagnosis for info in directory.infos.values()):
        raise InputError(
            "No sample has a diagnosis. Add a sample sheet with the columns “sample” and "
            "“diagnosis” (cancer or benign)."
        )
    if all(identity.unlisted for identity in identities.values()):
        raise InputError(
            f"No ID in the sample sheet ({listed(directory.entries, 3)}) matches a sample in the data "
            f"({listed(identities, 3)}). Spell them alike."
        )
    unmatched = {name: why for name, each in identities.items() if (why := _unfit(each, present[0]))}
    unmatched |= dict.fromkeys(directory.unused(), "In the sample sheet, but in no data file")

    files = list(dict.fromkeys(reading.file for reading in readings))
    return pool_of(present[0], measured, identities, unmatched, files, context)


def pool_of(
    assay: Assay[Sample],
    measured: Measured[Sample],
    identities: Mapping[str, Identity],
    unmatched: Mapping[str, str],
    files: Sequence[SourceFile],
    context: Context,
) -> Pool:
    # A cohort is how a model from elsewhere is set up here, so that model must give scores.
    context = replace(context, model_state=lambda model: ModelState.UNVERIFIED)

    def score(group: Group[Sample], model: Model, job: Job) -> list[Result]:
        chosen = replace(measured, samples=group.samples)
        return score_samples(assay, chosen, identities, model, context, job, weigh_doubts=False)[0]

    infos = {name: identity.info for name, identity in identities.items()}
    unmatched = _repeats(assay, [s for s in measured.samples if s.id not in unmatched], infos) | dict(unmatched)
    past = context.past(assay.key)
    if past.outdated:
        outdated = (each for each in measured.samples if each.marks(infos[each.id].patient.id) & past.outdated)
        unmatched |= {sample.id: _OUTDATED for sample in outdated}
    own = (assay, past, measured.controls, context.answers, bool(measured.known))
    return Pool(measured.samples, infos, unmatched, files, score, *own)


def _repeats(assay: Assay[Sample], samples: Sequence[Sample], infos: Mapping[str, SampleInfo]) -> dict[str, str]:
    """One sample under two IDs would be learned from, and then tested on."""
    ordered = sorted((sample for sample in samples if infos[sample.id].diagnosis), key=lambda sample: sample.id)
    reasons = {}
    for pair in repeated_pairs(assay.profiles(ordered)) if ordered else ():
        first, second = (infos[ordered[at].id] for at in pair)
        if patient_of(first) != patient_of(second):
            reasons[second.sample] = "Its values repeat those of another patient's sample"
            if first.diagnosis is not second.diagnosis:
                reasons |= dict.fromkeys((first.sample, second.sample), "Two diagnoses for the same values")
    return reasons


def _unfit(identity: Identity, assay: Assay[Sample]) -> str:
    if identity.unlisted:
        return "Not in the sample sheet"
    reasons = [flag.message for flag in identity_flags(identity, assay) if flag.effect.blocks]
    reasons += ["A cancer of another organ"] if identity.info.has_cancer_elsewhere(assay.organ) else []
    reasons += [fault.message for fault in identity.info.faults if fault.column in ("diagnosis", "set", "patient")]
    return reasons[0] if reasons else ""


def commonest_reasons(left_out: Mapping[str, str]) -> str:
    return "".join(
        f" Left out, {counted(times, 'sample')}: {reason.rstrip('.')}."
        for reason, times in Counter(left_out.values()).most_common(2)
    )


def too_few(group: Group[Sample], fewest: int, what: str, left_out: Mapping[str, str]) -> str:
    cancer, benign = group.patient_count(True), group.patient_count(False)
    if min(cancer, benign) >= fewest:
        return ""
    return (
        f"{what} needs at least {counted(fewest, 'patient')} with cancer and {fewest} benign; there "
        f"are {cancer} and {benign}.{commonest_reasons(left_out)}"
    )


def enrol(pool: Pool, choices: Choices, context: Context) -> Enrolment:
    left_out = pool.unlabelled()
    for name, info in pool.infos.items():
        if info.set not in ("", "markers", "train", "test"):
            left_out.setdefault(name, f"The set “{info.set}” is none of markers, train and test")
        elif info.specimen.kind.is_not_urine and info.set != "markers":
            left_out.setdefault(name, f"Not urine but {info.specimen.word}")
        elif info.specimen.kind.is_not_urine and (info.specimen.kind, info.diagnosis) != _TUMOUR:
            left_out.setdefault(name, f"Markers come from tumour tissue and urine, and this is {info.specimen.word}")
    labelled = [sample for sample in pool.samples if sample.id not in left_out]
    excluded = pool.assay.trainer().exclusions(labelled, pool.infos, choices, context)
    left_out |= excluded
    intended = Population(men_only=pool.assay.men_only)
    failed = [
        info.diagnosis
        for info in map(pool.infos.__getitem__, excluded)
        if info.set in ("", "train") and not population_flags(info, intended, True)
    ]

    groups = {}
    taken: dict[str, str] = {}
    for name in ("markers", "train", "test"):
        members = []
        for sample in labelled:
            info = pool.infos[sample.id]
            if (info.set or "train") == name and sample.id not in left_out:
                if taken.setdefault(patient_of(info), name) == name:
                    members.append(sample)
                else:
                    left_out[sample.id] = f"The same patient is in the {taken[patient_of(info)]} set"
        groups[name] = pool.group(members)
    return Enrolment(groups["train"], groups["test"], groups["markers"], pool, left_out, failed)


def require_same_test(pool: Pool, model: Model) -> None:
    if model.card.assay != pool.assay.key:
        raise InputError(f"The model {model.card.name} is for another test than these {pool.assay.short_title} files.")
