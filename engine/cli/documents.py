"""Writing and printing a study's report."""

from argparse import Namespace
from collections.abc import Mapping

from engine.cli import output
from engine.cli.paths import reports_wanted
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
