"""BIOM tables, in JSON and HDF5."""

import io
import re
from typing import Any

import msgspec
import numpy as np

from engine.assays.urobiome.lineage import looks_like_taxon
from engine.assays.urobiome.readings import abundances
from engine.core.arrays import Floats
from engine.core.errors import InputError
from engine.domain.reading import FileReader, Reading
from engine.files import sizes
from engine.files.source import Source
from engine.files.text import Unreadable, decode

_HDF5 = b"\x89HDF\r\n\x1a\n"
_Table = tuple[list[str], list[str], list[str], Floats]  # samples, feature IDs, lineages, samples × features


def read_biom(source: Source, data: bytes) -> Reading:
    try:
        samples, ids, lineages, values = (_from_hdf5 if data.startswith(_HDF5) else _from_json)(source.name, data)
        if values.shape != (len(samples), len(ids)) or len(lineages) != len(ids):
            raise ValueError("the table and its labels differ in size")
    except (OSError, LookupError, ValueError, TypeError, AttributeError, RuntimeError, msgspec.MsgspecError) as error:
        refusal = InputError if source.name.lower().endswith((".biom", ".qza")) else Unreadable
        raise refusal(f"{source.name} is damaged, cut off or not a BIOM table. Export it again.") from error
    features = lineages if any(lineages) else ids
    named = any(lineages) or any(map(looks_like_taxon, ids))  # a collapsed table has lineages for IDs
    return abundances(source.file, "", "BIOM table", samples, features, values, named=named)


def _empty(name: str, samples: int, features: int) -> Floats:
    sizes.within(samples * features, sizes.CELLS, "cells", name)
    return np.zeros((samples, features))


def _from_json(name: str, data: bytes) -> _Table:
    table = msgspec.json.decode(decode(data).lstrip("\ufeff"))
    samples, ids = ([str(entry["id"]) for entry in table[axis]] for axis in ("columns", "rows"))
    values = _empty(name, len(samples), len(ids))
    if table["matrix_type"] == "dense":
        values = np.array(table["data"], dtype=float).T
    elif table["data"]:
        feature, sample, amount = np.array(table["data"], dtype=float).T
        np.add.at(values, (sample.astype(np.uint64), feature.astype(np.uint64)), amount)
    return samples, ids, [_lineage(row.get("metadata") or {}) for row in table["rows"]], values


def _lineage(metadata: Any) -> str:
    if isinstance(metadata, dict):
        metadata = [value for key, value in metadata.items() if key.lower().startswith(("taxonom", "consensuslineage"))]
    return metadata if isinstance(metadata, str) else ";".join(map(_lineage, metadata or ()))


def _from_hdf5(name: str, data: bytes) -> _Table:
    import h5py

    with h5py.File(io.BytesIO(data)) as table:

        def stored(path: str) -> Any:
            """HDF5 can point at other files, and can declare far more data than it holds."""
            node = table
            for step in path.split("/"):
                if not isinstance(node.get(step, getlink=True), h5py.HardLink):
                    raise KeyError(path)
                node = node[step]
            if node.external or node.is_virtual:
                raise KeyError(path)
            sizes.within(node.nbytes, sizes.TABLE_BYTES, "bytes", f"{name}, unpacked,")
            return node.asstr()[()] if h5py.check_string_dtype(node.dtype) else node[()]

        samples, ids = (list(map(str, stored(f"{axis}/ids"))) for axis in ("sample", "observation"))
        values = _empty(name, len(samples), len(ids))
        amount, sample, starts = (stored(f"observation/matrix/{part}") for part in ("data", "indices", "indptr"))
        if starts[-1] != len(amount) or (np.diff(starts) < 0).any() or starts[0] != 0 or (sample < 0).any():
            raise ValueError("the matrix is not whole")
        values[sample, np.repeat(np.arange(len(ids)), np.diff(starts))] = amount
        try:
            lineages = [_lineage(row) for row in stored("observation/metadata/taxonomy").tolist()]
        except KeyError:
            lineages = [""] * len(ids)
    return samples, ids, lineages, values


def _sniff(source: Source) -> bool:
    return source.head.startswith(_HDF5) or bool(re.match(rb'\W{0,9}\{\s*"', source.head))


READER = FileReader(_sniff, lambda source, columns: [read_biom(source, source.content())])
