"""What a report on a cohort says of its own making."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from engine.core.options import Choices, Option
from engine.domain.document import Table
from engine.files.source import SourceFile


def left_out_table(left_out: Mapping[str, str]) -> Table:
    return Table("Left out", ("Sample", "Reason"), sorted(left_out.items(), key=lambda item: item[::-1]), shown=25)


def settings_facts(options: Sequence[Option], choices: Choices) -> list[tuple[str, str]]:
    def worded(option: Option) -> str:
        value = choices.value(option)
        if isinstance(value, bool):
            return "Yes" if value else "No"
        return (Path(str(value)).name if option.is_file else str(value)) or "Not set"

    return [(option.label, worded(option)) for option in options]


def files_table(files: Sequence[SourceFile]) -> Table:
    return Table("Files", ("File", "SHA-256"), [(file.name, file.sha256) for file in files], shown=12)
