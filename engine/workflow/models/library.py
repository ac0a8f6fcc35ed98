"""The bundled models and the lab's own."""

import re
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from engine.core.errors import InputError, listed
from engine.core.folders import home
from engine.domain.model import Evidence, Model
from engine.domain.settings import Settings
from engine.files.names import is_device
from engine.files.stored import write_in_home
from engine.workflow.assays import assay_named
from engine.workflow.models.file import BUNDLED, SUFFIX, bundled_model, encode_model, load_model


def own_files() -> list[Path]:
    return sorted((home() / "models").glob(f"*{SUFFIX}"))


def _files() -> dict[str, Path]:
    bundled = sorted(BUNDLED.glob(f"*{SUFFIX}"))
    return {path.stem: path for path in (*bundled, *own_files(), *bundled)}


@lru_cache(maxsize=32)
def _load_unchanged(path: Path, modified: int, size: int) -> Model:
    model = load_model(path)
    # Anyone can type "published" into a file, so that claim is believed only of UroCall's own models.
    if model.card.evidence is Evidence.PUBLISHED and path.parent != BUNDLED:
        twin = bundled_model(slug(model.card.name))
        if not twin or (twin.card.evidence, twin.parameters) != (Evidence.PUBLISHED, model.parameters):
            raise InputError(f"The model file {path.name} claims published weights, but is not one that UroCall ships.")
        return twin  # nor is the rest of its card believed
    return model


def open_model(path: Path) -> Model:
    status = path.stat()
    return _load_unchanged(path, status.st_mtime_ns, status.st_size)


def find_model(name_or_file: str) -> Model:
    files = _files()
    path = files.get(name_or_file, Path(name_or_file))
    if not path.is_file():
        raise InputError(
            f"There is no model or model file called “{name_or_file}”. The models are {listed(files, 20)}."
        )
    return open_model(path)


def default_model(assay: str, settings: Settings) -> Model:
    """The lab's choice. If that has gone, nothing is scored: another model would give other calls unnoticed."""
    return find_model(default_name(assay, settings))


def default_name(assay: str, settings: Settings) -> str:
    return settings.default_models.get(assay, assay_named(assay).default_model)


def all_models() -> tuple[list[Model], list[InputError]]:
    models, problems = [], []
    for path in _files().values():
        try:
            models.append(open_model(path))
        except InputError as problem:
            problems.append(problem)
    return models, problems


def slug(title: str) -> str:
    name = re.sub(r"[\W_]+", "-", title.lower()).strip("-")[:60] or "model"
    return f"{name}-model" if is_device(name) else name


def retitled(model: Model, title: str) -> Model:
    return replace(model, card=replace(model.card, name=slug(title), title=title))


def add_model(model: Model) -> Model:
    """Put a model in the library, under a free name. Nothing is ever replaced."""
    files = {name.lower(): path for name, path in _files().items()}  # Windows and macOS ignore case
    name = stem = slug(model.card.name)
    copy, named = 1, replace(model, card=replace(model.card, name=name))
    while name in files:
        if model.card.evidence is Evidence.PUBLISHED or files[name].read_bytes() == encode_model(named):
            return open_model(files[name])
        copy += 1
        name = f"{stem}-{copy}"
        named = replace(model, card=replace(model.card, name=name, title=f"{model.card.title} ({copy})"))
    return open_model(write_in_home(f"models/{name}{SUFFIX}", encode_model(named)))
