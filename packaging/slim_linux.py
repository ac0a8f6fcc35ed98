"""Takes out of the Linux bundle what is never loaded. check-installs.sh then proves that the rest works."""

import re
import struct
import subprocess
import tempfile
from pathlib import Path

# Arrow's wheels link every module to these, and use nothing from them.
_OVERLINKED = ("libarrow_acero.", "libarrow_dataset.", "libarrow_substrait.")
# Every desktop has its own, which match its screen, fonts and printers. The command line needs only the first.
_FROM_THE_SYSTEM = (
    "libstdc++.",
    "libcups.",
    "libX11.",
    "libfontconfig.",
    "libfreetype.",
    "libglib-2.0.",
    "libgthread-",
    "libdbus-1.",
    "libgssapi_krb5.",
)
# Qt takes only sorting, letter case and time zones from ICU. The rest is each language's names, breaks and code pages.
_ICU_KEPT = re.compile(
    r"[^/]+/(coll/(root|ucadata|res_index)\.|(cnvalias|nfkc|zoneinfo64|timezoneTypes|keyTypeData)\.)"
)


def _run(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def _libraries(folder: Path) -> list[Path]:
    return [path for path in folder.rglob("*.so*") if path.is_file() and not path.is_symlink()]


def _needed(library: Path) -> list[str]:
    return re.findall(r"\(NEEDED\).*\[(.*)]", _run("readelf", "-d", library))


def _strip(library: Path) -> None:
    """strip misaligns some libraries that a wheel's builder has patched. Those stay as they are."""
    stripped = library.with_suffix(".stripped")
    _run("strip", "--strip-unneeded", "-o", stripped, library)
    segments = re.findall(r"LOAD +(\w+) +(\w+)", _run("readelf", "-lW", stripped))
    if all((int(address, 16) - int(offset, 16)) % 4096 == 0 for offset, address in segments):
        stripped.replace(library)
    stripped.unlink(missing_ok=True)


def _drop_unneeded(folder: Path) -> None:
    """Of the libraries that only the linker can ask for, those that no module or plug-in leads to."""
    libraries = _libraries(folder)
    spare = [path for path in libraries if path.name.startswith("lib") and path.parent.name in (folder.name, "pyarrow")]
    spare = [path for path in spare if not path.name.startswith(("libpython", "lib."))]
    waiting = [path for path in libraries if path not in spare]
    while waiting:
        needed = {name for name in _needed(waiting.pop()) if not name.startswith(_FROM_THE_SYSTEM)}
        waiting += [path for path in spare if path.name in needed]
        spare = [path for path in spare if path.name not in needed]
    for path in spare:
        path.unlink()
    for link in [path for path in folder.iterdir() if path.is_symlink() and not path.exists()]:
        link.unlink()


def _trimmed_icu(package: bytes) -> bytes:
    """An ICU package is a header, a count, the offsets of each item's name and data, the names, and the items."""
    (start,) = struct.unpack_from("<H", package)
    (count,) = struct.unpack_from("<I", package, start)
    offsets = list(struct.iter_unpack("<II", package[start + 4 : start + 4 + 8 * count]))
    ends = [*(item for _, item in offsets[1:]), len(package) - start]
    kept = {}
    for (name_at, item_at), end in zip(offsets, ends, strict=True):
        name = package[start + name_at : package.index(0, start + name_at) + 1]
        if _ICU_KEPT.match(name.decode()):
            kept[name] = package[start + item_at : start + end]
    name_at = 4 + 8 * len(kept)
    item_at = first_item = (name_at + sum(map(len, kept)) + 15) // 16 * 16
    index = struct.pack("<I", len(kept))
    for name, item in kept.items():
        index += struct.pack("<II", name_at, item_at)
        name_at, item_at = name_at + len(name), item_at + len(item)
    return package[:start] + (index + b"".join(kept)).ljust(first_item, b"\0") + b"".join(kept.values())


def _trim_icu(library: Path) -> None:
    symbol = f"icudt{library.name.split('.')[2]}_dat"
    with tempfile.TemporaryDirectory() as folder:
        data, source, assembled = (Path(folder, name) for name in ("data", "data.s", "data.o"))
        _run("objcopy", "-O", "binary", "-j", ".rodata", library, data)
        data.write_bytes(_trimmed_icu(data.read_bytes()))
        source.write_text(f'.section .rodata\n.balign 16\n.globl {symbol}\n{symbol}: .incbin "{data}"\n')
        _run("as", "--noexecstack", "-o", assembled, source)
        _run("ld", "-shared", "-soname", library.name, "-o", library, assembled)


def slim(folder: Path) -> None:
    for library in _libraries(folder):
        _strip(library)
        if library.name.startswith("libicudata."):
            _trim_icu(library)
        for name in _needed(library):
            if name.startswith(_OVERLINKED):
                _run("patchelf", "--remove-needed", name, library)
    _drop_unneeded(folder)
    for twin in (folder / "scipy.libs").iterdir():  # their names hold a hash of their content
        if (folder / "numpy.libs" / twin.name).exists():
            twin.unlink()
            twin.symlink_to(f"../numpy.libs/{twin.name}")
