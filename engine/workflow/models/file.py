"""The model file: a zip of one JSON document and its checksum. It holds data only, never code."""

import hashlib
import io
import re
import zipfile
from dataclasses import replace
from functools import cache
from pathlib import Path

import msgspec
import numpy as np

from engine.core.arrays import Floats
from engine.core.errors import InputError
from engine.core.folders import RESOURCES
from engine.domain.assay import Assay
from engine.domain.model import Evidence, KnownAnswers, Model, ModelCard
from engine.domain.sample import Sample
from engine.files import sizes
from engine.files.archive import open_zip
from engine.files.stored import write_whole
from engine.workflow.assays import assay_named
from engine.workflow.models.stored import StoredModel, converted

FORMAT = 3
BUNDLED = RESOURCES / "models"
SUFFIX = ".urocall"
DOCUMENT, CHECKSUM = "model.json", "model.sha256"


def encode_model(model: Model) -> bytes:
    document = msgspec.json.encode({"format": FORMAT, "model": converted(model, StoredModel)})
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, data in ((DOCUMENT, document), (CHECKSUM, hashlib.sha256(document).hexdigest().encode())):
            # Undated, so that equal models are equal files.
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def save_model(model: Model, path: Path) -> None:
    write_whole(path, encode_model(model))


def load_model(path: Path) -> Model:
    def refusal(reason: str) -> InputError:
        return InputError(f"The model file {path.name} {reason}")

    with open_zip(path) as archive:
        if not {DOCUMENT, CHECKSUM} <= set(archive.namelist()):
            raise refusal("is not a UroCall model.")
        sizes.within(sum(member.file_size for member in archive.infolist()), sizes.XML_BYTES, "bytes", path.name)
        document, checksum = archive.read(DOCUMENT), archive.read(CHECKSUM)
    if hashlib.sha256(document).hexdigest().encode() != checksum:
        raise refusal("has been altered or damaged since it was saved. Export it again from where it was made.")
    try:
        stored = msgspec.json.decode(document)
        if stored["format"] > FORMAT:
            raise refusal("was made by a newer UroCall. Update UroCall to use it.")
        model = converted(msgspec.convert(stored["model"], StoredModel), Model)
        model = replace(model, card=upgraded(model.card))
        scores = assay_named(model.card.assay).predict(model, np.array(model.known.inputs))
        sound = scores.size > 0 and np.allclose(scores, model.known.scores, rtol=0, atol=1e-6)
        references = model.card.references.values()
        complete = bool(references) and all(each.benign and (each.cancer or each.specificity) for each in references)
    except (msgspec.MsgspecError, ValueError, LookupError, TypeError) as error:
        raise refusal("is damaged: its content is not that of a model. Export it again.") from error
    if not (sound and complete):
        raise refusal("does not reproduce its own known answers, so it cannot be trusted. Train or export it again.")
    return model


def format_of(path: Path) -> int:
    """Of a file that loads."""
    with open_zip(path) as archive:
        return int(msgspec.json.decode(archive.read(DOCUMENT))["format"])


@cache
def bundled_model(name: str) -> Model | None:
    return next((load_model(path) for path in BUNDLED.glob(f"*{SUFFIX}") if path.stem == name), None)


def bundled_source(card: ModelCard) -> Model | None:
    """The bundled model whose weights this one was given, unless those are simulated."""
    source = bundled_model(card.weights_of)
    return source if source and source.card.evidence is not Evidence.SIMULATED else None


def upgraded(card: ModelCard) -> ModelCard:
    """Up to format 2, a card named its weights only in words, and a calibration held another lab's cancer scores."""
    if card.lab:
        return card
    if names := re.findall(r"The weights of (\S+) \(", card.source):
        card = replace(card, weights_of=names[-1])
    if not any(each.specificity for each in card.references.values()):
        return card
    source = bundled_source(card)
    curves = source.card.references if source else {}
    references = {
        part: replace(each, cancer=(), auc=None, reconstructed=False, source=curves.get(part))
        for part, each in card.references.items()
    }
    return replace(card, references=references)


def seal(assay: Assay[Sample], card: ModelCard, parameters: object, known_inputs: Floats) -> Model:
    """A model with its known answers."""
    plain = msgspec.json.decode(msgspec.json.encode(parameters))
    inputs = np.round(np.asarray(known_inputs, dtype=float), 4)
    scores = assay.predict(Model(card, plain, KnownAnswers((), ())), inputs)
    return Model(card, plain, KnownAnswers(tuple(map(tuple, inputs.tolist())), tuple(np.round(scores, 9).tolist())))
