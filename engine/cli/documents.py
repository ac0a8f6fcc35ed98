"""A study's settings, and its report."""

from argparse import Namespace
from collections.abc import Mapping, Sequence

from engine.cli import output
from engine.cli.paths import reports_wanted
from engine.core.errors import InputError
from engine.core.options import Option, Value
from engine.domain.context import Context
from engine.domain.document import Document
from engine.domain.letterhead import letterhead
from engine.reports.export import export_document


def finish_document(arguments: Namespace, document: Document, context: Context, figures: Mapping[str, object]) -> None:
    for form, path in reports_wanted(arguments):
        for note in export_document(document, letterhead(context.settings), form, path):
            output.note(note)
    if arguments.json:
        output.print_json(figures)
    else:
        output.print_document(document)


def parse_settings(settings: Sequence[str], options: Sequence[Option]) -> dict[str, Value]:
    known, given = {option.key: option for option in options}, {}
    for key, _, value in (setting.partition("=") for setting in settings):
        if key not in known:
            raise InputError(f"There is no setting “{key}”. The settings are {', '.join(known) or 'none'}.")
        given[key] = known[key].checked(value)
    return given
