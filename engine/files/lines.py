"""A row of a wide, plain text table that is split only as far as it is looked at.

Making an object of every cell is most of the cost of a large table, whose counts NumPy can read from its lines.
"""

from collections.abc import Iterator, Sequence
from typing import overload


class Line(Sequence[str]):
    __slots__ = ("_first", "_width", "content", "separator")

    def __init__(self, content: str, separator: str) -> None:
        self.content, self.separator, self._width = content, separator, content.count(separator) + 1
        self._first = content[: content.find(separator)].strip() if self._width > 1 else content.strip()

    def __len__(self) -> int:
        return self._width

    def __iter__(self) -> Iterator[str]:
        return map(str.strip, self.content.split(self.separator))

    @overload
    def __getitem__(self, at: int) -> str: ...
    @overload
    def __getitem__(self, at: slice) -> tuple[str, ...]: ...
    def __getitem__(self, at: int | slice) -> str | tuple[str, ...]:
        if at == 0:
            return self._first
        if isinstance(at, slice):
            return tuple(self)[at]
        if 2 * at >= self._width > at:
            at -= self._width
        if at < 0:
            return self.content.rsplit(self.separator, -at)[at].strip()
        return self.content.split(self.separator, at + 1)[at].strip()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, tuple | Line) and self._first == other[0] and tuple(self) == tuple(other)
