"""Summing per-cytosine counts into 300 bp windows, a block of lines at a time."""

import re
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import IO, Any

import numpy as np

from engine.assays.cfdna.readers.cytosine_forms import Form, context_of, stated_context
from engine.assays.cfdna.readers.file_names import own_name, sample_of_cytosines
from engine.assays.cfdna.readers.window_totals import Sites, WindowTotals
from engine.assays.cfdna.readings import KEY, FeatureFile, SampleFeatures
from engine.core.errors import InputError, counted
from engine.core.jobs import CORES
from engine.files import sizes
from engine.files.source import Source
from engine.files.text import Unreadable

BLOCK_BYTES = 1 << 21


class Untidy(InputError):
    pass


def tally(source: Source, stream: IO[bytes], share_read: Callable[[], float], form: Form, title: str) -> FeatureFile:
    context = context_of(title, source.name)
    windows = _totals(source, stream, share_read, form, context)
    by_name = sample_of_cytosines(source.name, source.path)
    stated = re.search(r"#SI:(.*)", title)
    chh_reads = windows.chh_methylated + windows.chh_unmethylated
    entry = SampleFeatures(
        own_name(stated[1].strip(), source.path) if stated else by_name,
        also_called=by_name,
        conversion=windows.chh_unmethylated / chh_reads if chh_reads else None,
    )
    methylated, unmethylated = windows.methylated, windows.unmethylated
    if not methylated + unmethylated and (chh_reads or context == "CHH"):
        return FeatureFile(assay=KEY, file=source.file, kind="CHH counts, for conversion", entries=(entry,))
    if windows.looks_like_every_cytosine and not (form.names_cpgs or stated_context(title)):
        raise (Unreadable if _has_report_beside(source) else InputError)(
            f"{source.name} seems to hold every cytosine, as Bismark's --CX writes, and does not say which are CpGs. "
            "Use the cytosine report, or extract CpGs alone (Bismark without --CX, modkit with --cpg)."
        )
    track = windows.finish(source.name)
    others = f"{counted(windows.other_rows, 'row')} of other contexts or modifications did not count as CpGs."
    return FeatureFile(
        assay=KEY,
        file=source.file,
        kind=f"{form.name}, {counted(track.count, 'window')}",
        entries=(replace(entry, windows=track, methylated=methylated, unmethylated=unmethylated),),
        left_out=(others,) if windows.other_rows else (),
    )


def _has_report_beside(source: Source) -> bool:
    sample = sample_of_cytosines(source.path.name, source.path)
    reports = (path for path in source.path.parent.iterdir() if re.search(r"(CX|CpG)_report\.txt(\.gz)?$", path.name))
    return any(path != source.path and sample_of_cytosines(path.name, path) == sample for path in reports)


def _totals(
    source: Source, stream: IO[bytes], share_read: Callable[[], float], form: Form, context: str
) -> WindowTotals:
    windows = WindowTotals()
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
                if sites := _parse(block, form, source.name, context):
                    windows.add(sites)
        except BaseException:
            failed.set()
            raise

    with ThreadPoolExecutor(workers := min(CORES, 4)) as pool:
        for worker in [pool.submit(work) for _ in range(workers)]:
            worker.result()
    return windows


def _blocks(stream: IO[bytes], name: str) -> Iterator[bytes]:
    total = 0
    while block := stream.read(BLOCK_BYTES):
        rest = stream.readline(4096)
        total += len(block)
        sizes.within(total, sizes.STREAM_BYTES, "bytes", f"{name}, unpacked,")
        if not (rest or block).endswith(b"\n"):
            raise Untidy(
                f"{name} ends in the middle of a line, so it is cut off. Copy it again from where it was made."
            )
        yield block + rest


def _numbers(column: Any, dtype: type) -> Any:
    """Arrow's own conversion would import pandas."""
    array = column.chunk(0) if hasattr(column, "chunk") else column
    return np.frombuffer(array.buffers()[1], dtype, len(array))


def _parse(block: bytes, form: Form, name: str, context: str) -> Sites | None:
    import pyarrow as pa
    from pyarrow import csv

    label = pa.dictionary(pa.int32(), pa.string())
    types = {
        form.chromosome: label,
        form.position: pa.int32(),
        form.first: pa.float64() if form.holds[0] == "Percent" else pa.int32(),
        form.second: pa.int32(),
    }
    if form.context:
        types[form.context] = label
    try:
        table = csv.read_csv(
            pa.BufferReader(block.replace(b" ", b"\t") if form.spaced else block),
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
        raise Untidy(
            f"{name} has a damaged line ({str(error)[:120]}). Copy it again from where it was made."
        ) from error
    if not table.num_rows:
        return None
    contigs = table[0].chunk(0)
    positions, second = _numbers(table[1], np.int32) - form.first_base, _numbers(table[3], np.int32)
    if form.holds[0] == "Percent":
        methylated = np.rint(
            np.nan_to_num(_numbers(table[2], np.float64), nan=-100).clip(-100, 200) * second / 100
        ).astype(np.int32)
        second = second - methylated
    elif form.holds[0] == "Coverage":
        methylated = _numbers(table[2], np.int32) - second
    else:
        methylated = _numbers(table[2], np.int32)
    if min(positions.min(), methylated.min(), second.min()) < 0:
        raise InputError(f"{name} has a negative position or count. Use the tool's own output.")
    is_cpg = is_chh = None
    if form.context:
        contexts = table[4].chunk(0)
        named, which = np.char.upper(contexts.dictionary.to_pylist()), _numbers(contexts.indices, np.int32)
        is_cpg, is_chh = np.isin(named, form.cpg_labels)[which], (named == "CHH")[which]
    elif context == "CHH":
        is_cpg, is_chh = np.zeros(len(positions), dtype=bool), np.ones(len(positions), dtype=bool)
    return Sites(
        contigs.dictionary.to_pylist(),
        _numbers(contigs.indices, np.int32),
        positions,
        methylated,
        second,
        is_cpg,
        is_chh,
    )
