"""Builds the one-folder app for this platform into dist/, packs it, and says what takes the room."""

import platform
import shutil
import subprocess
import sys
import tarfile
from collections import Counter
from pathlib import Path

from slim_linux import slim

HERE = Path(__file__).resolve().parent
DIST = HERE.parent / "dist"
APP = DIST / ("windows/UroCall" if sys.platform == "win32" else "UroCall")  # one checkout builds both
MOST_MEGABYTES = 430


def pack() -> None:
    name = f"UroCall-{sys.platform}-{platform.machine().lower()}"
    if sys.platform == "darwin":
        subprocess.run(["ditto", "-c", "-k", "--keepParent", DIST / "UroCall.app", DIST / f"{name}.zip"], check=True)
    elif sys.platform == "linux":  # for Windows, windows/installer.nsi packs it
        for extra in ("install.sh", "urocall.desktop"):
            shutil.copy(HERE / "linux" / extra, APP)
        with tarfile.open(DIST / f"{name}.tar.gz", "w:gz", compresslevel=4) as archive:
            archive.add(APP, APP.name)


def bytes_by_part() -> Counter[str]:
    sizes: Counter[str] = Counter()
    for path in APP.rglob("*"):
        if path.is_file() and not path.is_symlink():
            part = next(part for part in path.relative_to(APP).parts if part != "_internal")
            sizes[part.removesuffix(".libs")] += path.stat().st_size
    return sizes


def main() -> int:
    folders = ["--distpath", str(APP.parent), "--workpath", str(HERE.parent / "build" / sys.platform)]
    subprocess.run(
        [sys.executable, "-m", "PyInstaller", "--noconfirm", "--log-level=WARN", *folders, HERE / "urocall.spec"],
        check=True,
    )
    if sys.platform == "linux":
        slim(APP / "_internal")
    pack()
    sizes = bytes_by_part()
    parts = ", ".join(f"{part} {size / 1e6:.0f}" for part, size in sizes.most_common(10))
    print(f"{sizes.total() / 1e6:.0f} MB unpacked: {parts}")
    return int(sizes.total() > MOST_MEGABYTES * 1e6)


if __name__ == "__main__":
    sys.exit(main())
