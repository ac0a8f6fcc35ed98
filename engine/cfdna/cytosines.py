"""Per-cytosine counts from MethylDackel, Bismark and methylKit, streamed into 300 bp windows."""

import io
import re
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import IO, Any

import numpy as np

from engine.arrays import Bools, Floats, Ints
from engine.cfdna.genome import CHROMOSOMES, WINDOW, chromosome_number, make_keys
from engine.cfdna.regions import own_name
from engine.cfdna.tracks import KEY, Features, Piece, Shelf, Track, make_track
from engine.errors import InputError, counted
from engine.files import limits
from engine.files.numbers import is_number, small_number
from engine.files.sheet import Sheet, text
from engine.files.source import Source
from engine.files.text import Unreadable
from engine.jobs import CORES

MIN_WINDOW_READS = 30
BLOCK_BYTES = 1 << 21
_MOST_WINDOWS = 30_000_000  # three human genomes
_TIDY_BYTES = 50 * limits.MB  # up to this, a file that does not stream is read again as a table
_SUFFIX = re.compile(
    r"(?i)([._-](cpg|chh|chg|cx|report|cytosinereport|bedgraph|methylkit|cov|bismark|zero|bt2|pe|se|deduplicated|dedup"
    r"|markdup|sorted|merged|evidence|fastq|fq|trimmed|val_1|bam))+$"
)


class _Untidy(InputError):
    pass


@dataclass(frozen=True)
class Form:
    """Which columns hold what. With `percent`, `second` is coverage and the counts are rebuilt."""

    name: str
    width: int
    first_base: int
    chromosome: int = 0
    position: int = 1
    first: int = 4
    second: int = 5
    context: int | None = None
    percent: bool = False


def _form(rows: Sequence[Sequence[str]], title: str, name: str) -> Form | None:
    """The format of these first rows, given the track line above them and the file's name."""
    row = rows[0]
    whole = [cell.isdecimal() for cell in row]
    if len(row) == 7 and whole[2] and whole[4] and row[3].upper() in ("F", "R", "+", "-", "*"):
        return Form("methylKit counts", 7, 1, chromosome=1, position=2, first=5, second=4, percent=True)
    if (
        len(row) in (6, 7)
        and whole[1]
        and row[2] in ("+", "-")
        and whole[3]
        and whole[4]
        and row[5].upper() in ("CG", "CHG", "CHH")
    ):
        return Form("Cytosine report", len(row), 1, first=3, second=4, context=5)
    if len(row) < 4 or not (whole[1] and whole[2] and 0 <= int(row[2]) - int(row[1]) <= 3 and len(row[1]) < 12):
        return None
    if len(row) == 4 and (title or row[0].lower().startswith("chr")):
        raise Unreadable(
            f"{name} holds methylation levels but no methylated and unmethylated read counts. "
            "Use MethylDackel's default output, or Bismark's .cov file."
        )
    if len(row) != 6 or not (
        whole[4]
        and whole[5]
        and is_number(row[3])
        and (title or row[0].lower().startswith("chr") or chromosome_number(row[0]) >= 0 or row[1] == row[2])
    ):
        return None
    for cells in (cells for cells in rows[:50] if len(cells) == 6 and cells[4].isdecimal() and cells[5].isdecimal()):
        reads = int(cells[4]) + int(cells[5])
        if reads and abs((small_number(cells[3]) or 0) - 100 * int(cells[4]) / reads) > 1.01:
            raise InputError(
                f"{name}: its last two columns are not methylated and unmethylated counts, as its percentages show. "
                "Use the tool's own output."
            )
    bismark = row[1] == row[2] or (not title and ".cov" in name.lower() and "zero" not in name.lower())
    return Form("Bismark coverage" if bismark else "MethylDackel bedGraph", 6, int(bismark))


def _context(title: str, name: str) -> str:
    said = re.search(r"\b(CpG|CHH|CHG)\b.* methylation", title, re.IGNORECASE) or re.search(
        r"(?i)(?:^|[._-])(chh|chg)(?=[._-]|$)", name
    )
    context = said[1].upper() if said else "CPG"
    if context == "CHG":
        raise Unreadable(f"{name} holds CHG sites, which the test does not use. Drop the CpG and CHH files.")
    return context


def read_stream(source: Source) -> Features | None:
    """For files as the tools write them, of any size."""
    lines = source.head.decode("ascii", "replace").splitlines(keepends=True)[:60]
    if len(source.head) > 60_000:
        lines = lines[:-1] if len(lines) < 60 else lines
    title = lines[0] if lines and lines[0].startswith(("track", "chrBase\t")) else ""
    rows = [[cell.strip() for cell in line.split("\t")] for line in lines[bool(title) :] if line.strip()]
    if not rows and title.startswith("track"):
        if _context(title, source.name) == "CPG":
            raise InputError(f"{source.name} has a header but no counts. Check that the pipeline finished.")
        return Features(assay=KEY, file=source.file, kind="CHH file with no sites", pieces=(Piece(_sample(source)),))
    form = _form(rows, title, source.name) if rows and source.head.isascii() else None
    if form is None:
        return None
    try:
        with ThreadPoolExecutor(1) as helper, source.stream() as (stream, share_read):
            checksum = helper.submit(lambda: source.file)
            stream.read(len(title))
            features = _tally(source, stream, share_read, form, _context(title, source.name))
            checksum.result()
            return features
    except _Untidy:
        if source.size > _TIDY_BYTES or source.name.endswith(".gz"):
            raise
        return None


def _sheet_form(sheet: Sheet) -> tuple[int, str, Form] | None:
    title = ""
    for at, cells in enumerate(sheet.rows[:12] if sheet.rows and len(sheet.rows[0]) < 8 else ()):
        if text(cells[0]).lower().startswith("track"):
            title = " ".join(map(text, cells))
        elif form := _form([list(map(text, row)) for row in sheet.rows[at : at + 50]], title, sheet.file):
            return at, title, form
    return None


def is_cytosine_sheet(sheet: Sheet) -> bool:
    return _sheet_form(sheet) is not None


def read_cytosine_sheet(sheet: Sheet, source: Source) -> Features:
    """For a file that has been through a spreadsheet or an editor: tidy its rows, then stream them."""
    found = _sheet_form(sheet)
    assert found is not None
    first, title, form = found
    last = max(
        at
        for at, row in enumerate(sheet.rows)
        if is_number(row[form.position]) or (at > first and chromosome_number(text(row[0])) >= 0)
    )
    sheet.require_whole(range(first, last + 1), -1)
    tidy = "".join("\t".join(map(text, row)).replace(",", ".") + "\n" for row in sheet.rows[first : last + 1])
    return replace(
        _tally(source, io.BytesIO(tidy.encode()), lambda: 0.5, form, _context(title, source.name)), sheet=sheet.name
    )


def _sample(source: Source) -> str:
    name = re.sub(r"(?i)^(cpg|chh|chg)_context_|\.(gz|txt|tsv|csv|xlsx?)", "", source.name)
    return own_name(_SUFFIX.sub("", name), source.path)


def _tally(source: Source, stream: IO[bytes], share_read: Callable[[], float], form: Form, context: str) -> Features:
    windows = _Windows()
    blocks = _blocks(stream, source.name)
    reading, failed = threading.Lock(), threading.Event()

    def work() -> None:
        try:
            while not failed.is_set():
                with reading:
                    source.job.step(share_read(), "Counting reads")
                    block = next(blocks, None)
                if block is None:
                    return
                windows.add(*_parse(block, form, source.name, context))
        except BaseException:
            failed.set()
            raise

    with ThreadPoolExecutor(workers := min(CORES, 4)) as pool:
        for worker in [pool.submit(work) for _ in range(workers)]:
            worker.result()
    chh_reads = windows.chh_methylated + windows.chh_unmethylated
    conversion = windows.chh_unmethylated / chh_reads if chh_reads else None
    if context == "CHH":
        return Features(
            assay=KEY,
            file=source.file,
            kind="CHH counts, for conversion",
            pieces=(Piece(_sample(source), conversion=conversion),),
        )
    methylated, unmethylated = windows.methylated, windows.unmethylated
    track = windows.finish(source.name)
    piece = Piece(_sample(source), track, methylated=methylated, unmethylated=unmethylated, conversion=conversion)
    return Features(assay=KEY, file=source.file, kind=f"{form.name}, {counted(track.count, 'window')}", pieces=(piece,))


def _blocks(stream: IO[bytes], name: str) -> Iterator[bytes]:
    total = 0
    while block := stream.read(BLOCK_BYTES):
        rest = stream.readline(4096)
        total += len(block)
        limits.within(total, limits.STREAM_BYTES, "bytes", f"{name}, unpacked,")
        if not (rest or block).endswith(b"\n"):
            raise _Untidy(
                f"{name} ends in the middle of a line, so it is cut off. Copy it again from where it was made."
            )
        yield block + rest


def _numbers(column: Any, dtype: type) -> Any:
    """Arrow's own conversion would import pandas."""
    array = column.chunk(0) if hasattr(column, "chunk") else column
    return np.frombuffer(array.buffers()[1], dtype, len(array))


def _parse(
    block: bytes, form: Form, name: str, context: str
) -> tuple[list[str], Ints, Ints, Ints, Ints, Bools | None, Bools | None]:
    import pyarrow as pa
    from pyarrow import csv

    label = pa.dictionary(pa.int32(), pa.string())
    types = {
        form.chromosome: label,
        form.position: pa.int32(),
        form.first: pa.float64() if form.percent else pa.int32(),
        form.second: pa.int32(),
    }
    if form.context:
        types[form.context] = label
    try:
        table = csv.read_csv(
            pa.BufferReader(block),
            csv.ReadOptions(
                use_threads=False, block_size=len(block) + 1, column_names=list(map(str, range(form.width)))
            ),
            csv.ParseOptions(delimiter="\t", quote_char=False),
            csv.ConvertOptions(
                column_types={str(c): t for c, t in types.items()},
                include_columns=list(map(str, types)),
                null_values=[],
            ),
        )
    except pa.ArrowInvalid as error:
        raise _Untidy(
            f"{name} has a damaged line ({str(error)[:120]}). Copy it again from where it was made."
        ) from error
    if not table.num_rows:
        return [], *np.empty((4, 0), dtype=np.int32), None, None  # type: ignore[return-value]
    contigs = table[0].chunk(0)
    positions, second = _numbers(table[1], np.int32) - form.first_base, _numbers(table[3], np.int32)
    if form.percent:
        methylated = np.rint(
            np.nan_to_num(_numbers(table[2], np.float64), nan=-100).clip(-100, 200) * second / 100
        ).astype(np.int32)
        second = second - methylated
    else:
        methylated = _numbers(table[2], np.int32)
    if min(positions.min(), methylated.min(), second.min()) < 0:
        raise InputError(f"{name} has a negative position or count. Use the tool's own output.")
    is_cpg = is_chh = None
    if form.context:
        contexts = table[4].chunk(0)
        named, which = np.char.upper(contexts.dictionary.to_pylist()), _numbers(contexts.indices, np.int32)
        is_cpg, is_chh = (named == "CG")[which], (named == "CHH")[which]
    elif context == "CHH":
        is_cpg, is_chh = np.zeros(len(positions), dtype=bool), np.ones(len(positions), dtype=bool)
    return (
        contigs.dictionary.to_pylist(),
        _numbers(contigs.indices, np.int32),
        positions,
        methylated,
        second,
        is_cpg,
        is_chh,
    )


class _Windows:
    """Running totals. A window's two counts share one 64-bit number, so that one pass adds both."""

    def __init__(self) -> None:
        self.methylated = self.unmethylated = self.chh_methylated = self.chh_unmethylated = 0
        self._totals: dict[int | str, Ints] = {}
        self._last_starts = [0] * len(CHROMOSOMES)
        self._size = 0
        self._lock = threading.Lock()

    def add(
        self,
        names: list[str],
        contigs: Ints,
        positions: Ints,
        methylated: Ints,
        unmethylated: Ints,
        is_cpg: Bools | None,
        is_chh: Bools | None,
    ) -> None:
        chh = (0, 0) if is_chh is None else (int(methylated[is_chh].sum()), int(unmethylated[is_chh].sum()))
        if is_cpg is not None:
            contigs, positions, methylated, unmethylated = (
                each[is_cpg] for each in (contigs, positions, methylated, unmethylated)
            )
        packed = (methylated.astype(np.int64) << 32) + unmethylated
        if len(names) > 1:
            order = np.argsort(contigs, kind="stable")
            contigs, positions, packed = contigs[order], positions[order], packed[order]
        windows = (positions // WINDOW).astype(np.intp)
        edges = np.searchsorted(contigs, np.arange(len(names) + 1, dtype=contigs.dtype)).tolist()
        totals = int(methylated.sum()), int(unmethylated.sum())
        with self._lock:
            self.methylated += totals[0]
            self.unmethylated += totals[1]
            self.chh_methylated += chh[0]
            self.chh_unmethylated += chh[1]
            for name, (start, stop) in zip(names, pairwise(edges), strict=True):
                if stop > start:
                    np.add.at(
                        self._room(name, int(positions[start:stop].max())), windows[start:stop], packed[start:stop]
                    )

    def _room(self, name: str, last_position: int) -> Ints:
        number = chromosome_number(name)
        if number >= 0:
            self._last_starts[number] = max(self._last_starts[number], last_position)
        contig = number if number >= 0 else name
        totals = self._totals.get(contig, np.empty(0, dtype=np.int64))
        if (needed := last_position // WINDOW + 1) > len(totals):
            # Untouched pages of a fresh array cost no memory, so a chromosome gets all its room at once.
            grown = np.zeros(max(needed, 2 * len(totals), 840_000 if number >= 0 else 0), dtype=np.int64)
            grown[: len(totals)] = totals
            self._size += len(grown) - len(totals)
            limits.within(self._size, _MOST_WINDOWS, "windows", "This genome")
            totals = self._totals[contig] = grown
        return totals

    def finish(self, name: str) -> Track:
        keys: list[Ints] = [np.empty(0, dtype=np.int32)]
        fractions: dict[bool, list[Floats]] = {
            True: [np.empty(0, dtype=np.float32)],
            False: [np.empty(0, dtype=np.float32)],
        }
        reads = 0
        for contig in sorted(self._totals, key=lambda contig: (isinstance(contig, str), contig)):
            totals = self._totals.pop(contig)
            if isinstance(contig, int):
                totals = totals[: self._last_starts[contig] // WINDOW + 1]
            methylated = totals >> 32
            depth = methylated + (totals & 0xFFFFFFFF)
            reads += int(depth.sum())
            deep = np.flatnonzero(depth >= MIN_WINDOW_READS)
            fractions[isinstance(contig, int)].append((methylated[deep] / depth[deep]).astype(np.float32))
            if isinstance(contig, int):
                keys.append(make_keys(contig, deep))
        if reads != self.methylated + self.unmethylated:
            raise InputError(f"{name} has billions of reads in one window, so its columns are not read counts.")
        return make_track(
            Shelf(),
            np.concatenate(keys),
            np.concatenate(fractions.pop(True)),
            self._last_starts,
            np.concatenate(fractions[False]),
        )
