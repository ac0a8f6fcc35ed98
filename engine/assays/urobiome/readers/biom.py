"""BIOM tables, in JSON and HDF5."""

import io
import re
from contextlib import suppress
from typing import Any

import msgspec
import numpy as np

from engine.assays.urobiome.lineage import looks_like_taxon
from engine.assays.urobiome.readers.naming import read_names
from engine.assays.urobiome.readings import abundances
from engine.core.arrays import Floats
from engine.core.errors import InputError
from engine.domain.reading import FileReader, Reading
from engine.files import sizes
from engine.files.sheet import Sheet
from engine.files.source import Source
from engine.files.text import Unreadable, decode

_HDF5 = b"\x89HDF\r\n\x1a\n"
_Metadata = dict[str, list[str]]  # by key, each feature's value
_Table = tuple[list[str], list[str], _Metadata, Floats]  # samples, feature IDs, metadata, samples × features


def read_biom(source: Source, data: bytes) -> Reading:
    try:
        samples, ids, metadata, values = (_from_hdf5 if data.startswith(_HDF5) else _from_json)(source.name, data)
        if values.shape != (len(samples), len(ids)) or any(len(each) != len(ids) for each in metadata.values()):
            raise ValueError("the table and its labels differ in size")
    except (OSError, LookupError, ValueError, TypeError, AttributeError, RuntimeError, msgspec.MsgspecError) as error:
        refusal = InputError if source.name.lower().endswith((".biom", ".qza")) else Unreadable
        raise refusal(f"{source.name} is damaged, cut off or not a BIOM table. Export it again.") from error
    lineages = _lineages(source.name, metadata) if ids and metadata else []
    features = lineages if any(lineages) else ids
    named = any(lineages) or any(map(looks_like_taxon, ids))  # a collapsed table has lineages for IDs
    return abundances(source.file, "", "BIOM table", samples, features, values, named=named)


def _lineages(name: str, metadata: _Metadata) -> list[str]:
    """BIOM does not say which key holds them, so the metadata is read as a taxonomy table."""
    if numbered := [cells for key, cells in metadata.items() if re.fullmatch(r"(?i)taxonomy_?\d+", key)]:
        return [";".join(parts) for parts in zip(*numbered, strict=True)]
    rows = [tuple(metadata), *zip(*metadata.values(), strict=True)]
    names = read_names(Sheet(name, "", rows, range(len(rows))), range(1, len(rows)))
    if names.doubt:
        raise InputError(f"{name} has more than one taxonomy. Export it with one, under the key “taxonomy”.")
    return names.features if names.named else []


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
    entries = [row.get("metadata") or {} for row in table["rows"]]
    entries = [entry if isinstance(entry, dict) else {"taxonomy": entry} for entry in entries]
    keys = dict.fromkeys(key for entry in entries for key in entry)
    return samples, ids, {key: [_joined(entry.get(key)) for entry in entries] for key in keys}, values


def _joined(value: Any) -> str:
    if isinstance(value, dict):
        value = [part for part in value.values() if isinstance(part, str)]
    return ";".join(map(_joined, value)) if isinstance(value, list) else "" if value is None else str(value)


def _from_hdf5(name: str, data: bytes) -> _Table:
    import h5py

    with h5py.File(io.BytesIO(data)) as table:

        def linked(path: str) -> Any:
            """HDF5 can point at other files, and can declare far more data than it holds."""
            node = table
            for step in path.split("/"):
                if not isinstance(node.get(step, getlink=True), h5py.HardLink):
                    raise KeyError(path)
                node = node[step]
            return node

        def stored(path: str) -> Any:
            node = linked(path)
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
        metadata = {}
        with suppress(KeyError):
            for key in linked("observation/metadata"):
                metadata[key] = [_joined(row) for row in stored(f"observation/metadata/{key}").tolist()]
    return samples, ids, metadata, values


def _sniff(source: Source) -> bool:
    return source.head.startswith(_HDF5) or bool(re.match(rb'\W{0,9}\{\s*"', source.head))


READER = FileReader(_sniff, lambda source, columns: [read_biom(source, source.content())])
