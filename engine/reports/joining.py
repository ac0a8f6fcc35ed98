"""Joining PDFs as they come. pypdf's own writer would hold every page until the end."""

import io
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import IO

from pypdf import PdfReader
from pypdf.generic import ArrayObject, DictionaryObject, IndirectObject, NameObject, NullObject, NumberObject

_ROOT_OF_PAGES = 1  # its object number


@contextmanager
def _opened(pdf: bytes) -> Iterator[PdfReader]:
    """A reader is full of cycles. Closing it frees them now, and not when the collector next comes."""
    with io.BytesIO(pdf) as stream, PdfReader(stream) as reader:
        yield reader


def _page_tree(reader: PdfReader) -> DictionaryObject:
    tree = reader.root_object["/Pages"]
    assert isinstance(tree, DictionaryObject)
    return tree


def _count(tree: DictionaryObject) -> int:
    count = tree["/Count"]
    assert isinstance(count, NumberObject)
    return int(count)


def page_count(pdf: bytes) -> int:
    with _opened(pdf) as reader:
        return _count(_page_tree(reader))


def _renumber(value: object, shift: int) -> None:
    if type(value) is IndirectObject:
        value.idnum += shift
    elif isinstance(value, dict | list):
        for each in dict.values(value) if isinstance(value, dict) else value:
            _renumber(each, shift)


def join(parts: Iterable[bytes], stream: IO[bytes]) -> None:
    """Each part's pages become a branch of one tree. The first gives the whole its PDF/A metadata."""
    stream.write(b"%PDF-1.7\n%\x80\x80\x80\x80\n")
    places, branches, pages, trailer = [0], ArrayObject(), 0, DictionaryObject()
    for part in parts:
        with _opened(part) as reader:
            catalogue, tree = reader.root_object, _page_tree(reader)
            objects = [reader.get_object(number) for number in range(1, reader.trailer.get("/Size", 0))]
            _renumber([*objects, reader.trailer], len(places))
            branches.append(catalogue.raw_get("/Pages"))
            catalogue[NameObject("/Pages")] = tree[NameObject("/Parent")] = IndirectObject(_ROOT_OF_PAGES, 0, reader)
            pages, trailer = pages + _count(tree), trailer or DictionaryObject(reader.trailer)
            for each in objects:
                places.append(stream.tell())
                stream.write(b"%d 0 obj\n" % len(places))
                (NullObject() if each is None else each).write_to_stream(stream)
                stream.write(b"\nendobj\n")
    places[0] = stream.tell()
    stream.write(b"%d 0 obj\n<< /Type /Pages /Count %d /Kids " % (_ROOT_OF_PAGES, pages))
    branches.write_to_stream(stream)
    stream.write(b" >>\nendobj\n")
    index = stream.tell()
    stream.write(b"xref\n0 %d\n0000000000 65535 f \n" % (len(places) + 1))
    stream.writelines(b"%010d 00000 n \n" % place for place in places)
    stream.write(b"trailer\n")
    trailer[NameObject("/Size")] = NumberObject(len(places) + 1)
    trailer.write_to_stream(stream)
    stream.write(b"\nstartxref\n%d\n%%%%EOF\n" % index)
