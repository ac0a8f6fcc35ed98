"""The CSV of released results for the lab's information system. Its columns are only ever added to, at the end."""

import csv
from pathlib import Path

from engine.domain.signoff import Standing
from engine.files.stored import replacing
from engine.records import rows
from engine.records.store import transaction

COLUMNS = (
    "record",
    "version",
    "amends",
    "sample",
    "patient",
    "collected",
    "test",
    "call",
    "score",
    "cutoff",
    "flags",
    "model",
    "model_version",
    "evidence",
    "lot",
    "operator",
    "approver",
    "released_at",
    "amendment_reason",
)


def _as_text(value: object) -> object:
    """A leading apostrophe keeps a spreadsheet from running text as a formula. One already there is doubled."""
    return f"'{value}" if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "'", "\t", "\r")) else value


def export_released(path: Path) -> int:
    with transaction() as store:
        records = [
            row[0]
            for row in store.execute(
                "SELECT id FROM results WHERE state IN ('released', 'retracted') AND approver != '' ORDER BY id"
            )
        ]
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.writer(stream)
        writer.writerow(COLUMNS)
        for start in range(0, len(records), 500):  # in short transactions, so that saving is never kept waiting
            with transaction() as store:
                entries = rows.entries_of(store, records[start : start + 500])
            for entry in entries:
                result, signoff, card = entry.result, entry.signoff, entry.result.card
                values = (
                    signoff.record,
                    signoff.version,
                    signoff.amends,
                    result.sample,
                    result.info.patient.id,
                    result.info.specimen.collected,
                    card.assay,
                    *(
                        (result.call, result.score)
                        if signoff.state is Standing.RELEASED
                        else (Standing.RETRACTED, None)
                    ),
                    result.reference.cutoff,
                    " ".join(flag.code for flag in result.flags),
                    card.name,
                    card.version,
                    card.evidence,
                    signoff.lot,
                    signoff.operator,
                    signoff.approver,
                    signoff.released_at,
                    signoff.reason,
                )
                writer.writerow(map(_as_text, values))
    return len(records)
