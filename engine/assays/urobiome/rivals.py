"""Several tables that give one sample ID: different patients, steps of one pipeline, or a choice for the user."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from engine.assays.urobiome.readings import Abundances
from engine.assays.urobiome.sample_names import own_folder
from engine.core.errors import Question, listed
from engine.files.sheet import composed

_BY_FOLDER = "folders"


def _folder(table: Abundances) -> Path:
    return Path(own_folder(Path(table.file.path)))


def _key(rivals: Sequence[Abundances]) -> str:
    return "table:" + "+".join(sorted(table.key for table in rivals))


def last_stages(rivals: Sequence[Abundances]) -> list[Abundances]:
    """Without the tables from which another in the same folder was worked out."""

    def is_replaced(table: Abundances) -> bool:
        later = (other for other in rivals if table.stage and other.stage and other.stage > table.stage)
        return any(_folder(other) == _folder(table) for other in later)

    return [table for table in rivals if not is_replaced(table)]


def _folders_differ(rivals: Sequence[Abundances]) -> bool:
    return len({_folder(table).name for table in rivals if len(table.samples) == 1}) == len(rivals)


def settle(sample: str, rivals: Sequence[Abundances], answers: Mapping[str, str]) -> dict[Abundances, str]:
    """The tables that count, and the ID under which each does. Empty if the user must say."""
    if len(rivals) == 1:
        return {rivals[0]: sample}
    answer = answers.get(_key(rivals))
    # run1/U7.tsv and run2/U7.tsv are one patient, so a name with a number in it is never given up unasked.
    is_fixed_name = len({table.file.name for table in rivals}) == 1 and not any(map(str.isdecimal, sample))
    if _folders_differ(rivals) and (answer == _BY_FOLDER or (is_fixed_name and all(table.stage for table in rivals))):
        return {table: composed(_folder(table).name) for table in rivals}
    if len({(table.file.sha256, table.sheet) for table in rivals}) == 1 and not is_fixed_name:
        return {rivals[0]: sample}
    return {table: sample for table in rivals if table.key == answer}


def which_counts(samples: Sequence[str], rivals: Sequence[Abundances]) -> Question:
    titles = [table.title for table in rivals]
    if len(set(titles)) < len(titles):
        titles = [f"{Path(table.file.path).parent.name}/{table.title}" for table in rivals]
    choices = {table.key: title for table, title in zip(rivals, titles, strict=True)}
    if _folders_differ(rivals):
        choices[_BY_FOLDER] = "All: each is the sample that its folder names"
    message = f"{listed(samples)}: measured in {' and in '.join(titles)}. Which counts? Use only one."
    return Question(message, _key(rivals), choices)
