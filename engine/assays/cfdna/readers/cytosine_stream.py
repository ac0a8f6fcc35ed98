"""Per-cytosine counts as MethylDackel, Bismark, methylKit and modkit write them, of any size."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import takewhile

from engine.assays.cfdna.readers.cytosine_forms import context_of, form_of, require_order
from engine.assays.cfdna.readers.cytosines import Untidy, tally
from engine.assays.cfdna.readers.file_names import sample_of_cytosines
from engine.assays.cfdna.readings import KEY, FeatureFile, SampleFeatures
from engine.core.errors import InputError
from engine.domain.details import DetailColumns
from engine.domain.reading import FileReader
from engine.files import sizes
from engine.files.account import account_of
from engine.files.sheet import build_sheet
from engine.files.source import Source

_TIDY_BYTES = 50 * sizes.MB  # up to this, a file that does not stream is read again as a table


def _top(source: Source) -> tuple[bytes, list[list[str]]]:
    """The track line, comments or header, if there are any, and the first rows."""
    lines = source.head.splitlines(keepends=True)[:80]
    if len(source.head) > 60_000 and len(lines) < 80:
        lines.pop()  # it is cut short
    title = list(takewhile(lambda line: line.startswith((b"track", b"#", b"chrBase\t", b"chrom\t")), lines))
    rows = (line.decode("ascii", "replace").split("\t") for line in lines[len(title) :] if line.strip())
    return b"".join(title), [[cell.strip() for cell in row] for row in rows]


def _sniff(source: Source) -> bool:
    if source.members:
        return False
    title, rows = _top(source)
    if not rows:
        return title.startswith(b"track")
    return (
        source.head[len(title) :].isascii() and form_of(rows, title.decode(errors="replace"), source.name) is not None
    )


def _read(source: Source, columns: DetailColumns) -> list[FeatureFile]:
    above, rows = _top(source)
    title = above.decode(errors="replace")
    form = form_of(rows, title, source.name) if rows else None
    if form is None:
        if context_of(title, source.name) == "CPG":
            raise InputError(f"{source.name} has a header but no counts. Check that the pipeline finished.")
        entries = (SampleFeatures(sample_of_cytosines(source.name, source.path)),)
        return [FeatureFile(assay=KEY, file=source.file, kind="CHH file with no sites", entries=entries)]
    require_order(title, source.name)
    cells = (" ".join(row).split() for row in rows)
    top = build_sheet(source.name, "", enumerate(cells, start=title.count("\n") + 1), source.job)
    try:
        with ThreadPoolExecutor(1) as helper, source.stream() as (stream, share_read):
            checksum = helper.submit(lambda: source.file)
            stream.read(len(above))
            features = tally(source, stream, share_read, form, title)
            checksum.result()
            return [replace(features, account=account_of(top, None, form.uses, range(len(top.rows))))]
    except Untidy:
        if source.size > _TIDY_BYTES or source.name.endswith((".gz", ".bgz")):
            raise
        return []


READER = FileReader(_sniff, _read)
