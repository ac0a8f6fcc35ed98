"""Per-cytosine counts as MethylDackel, Bismark and methylKit write them, of any size."""

from concurrent.futures import ThreadPoolExecutor

from engine.assays.cfdna.readers.cytosine_forms import context_of, form_of
from engine.assays.cfdna.readers.cytosines import Untidy, sample_of, tally
from engine.assays.cfdna.readings import KEY, FeatureFile, SampleFeatures
from engine.core.errors import InputError
from engine.domain.details import DetailColumns
from engine.domain.reading import FileReader
from engine.files import sizes
from engine.files.source import Source

_TIDY_BYTES = 50 * sizes.MB  # up to this, a file that does not stream is read again as a table


def _top(source: Source) -> tuple[str, list[list[str]]]:
    """The track line or header, if there is one, and the first rows."""
    lines = source.head.decode("ascii", "replace").splitlines(keepends=True)[:60]
    if len(source.head) > 60_000 and len(lines) < 60:
        lines.pop()  # it is cut short
    title = lines[0] if lines and lines[0].startswith(("track", "chrBase\t")) else ""
    return title, [[cell.strip() for cell in line.split("\t")] for line in lines[bool(title) :] if line.strip()]


def _sniff(source: Source) -> bool:
    if source.members:
        return False
    title, rows = _top(source)
    if not rows:
        return title.startswith("track")
    return source.head.isascii() and form_of(rows, title, source.name) is not None


def _read(source: Source, columns: DetailColumns) -> list[FeatureFile]:
    title, rows = _top(source)
    form, context = form_of(rows, title, source.name) if rows else None, context_of(title, source.name)
    if form is None:
        if context == "CPG":
            raise InputError(f"{source.name} has a header but no counts. Check that the pipeline finished.")
        entries = (SampleFeatures(sample_of(source)),)
        return [FeatureFile(assay=KEY, file=source.file, kind="CHH file with no sites", entries=entries)]
    try:
        with ThreadPoolExecutor(1) as helper, source.stream() as (stream, share_read):
            checksum = helper.submit(lambda: source.file)
            stream.read(len(title))
            features = tally(source, stream, share_read, form, context)
            checksum.result()
            return [features]
    except Untidy:
        if source.size > _TIDY_BYTES or source.name.endswith(".gz"):
            raise
        return []


READER = FileReader(_sniff, _read)
