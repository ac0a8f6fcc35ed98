# PyInstaller's recipe. packaging/bundle.py runs it.
import re
import sys
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_dynamic_libs, collect_submodules

root = Path(SPECPATH).parent
sys.path.insert(0, str(root))
from engine import VERSION

analysis = Analysis(
    [str(root / "main.py")],
    pathex=[str(root)],
    binaries=collect_dynamic_libs("xgboost"),
    datas=[
        (str(root / "resources"), "resources"),
        (str(root / "docs"), "docs"),
        (str(root / "LICENSE"), "."),
        *collect_data_files("xgboost"),
        *collect_data_files("chardet"),
    ],
    hiddenimports=collect_submodules("chardet"),
    excludes=[
        "umap", "numba", "polars", "duckdb", "matplotlib", "tkinter", "IPython", "pytest", "hypothesis", "mypy", "lxml",
        "PIL", "setuptools", "pygments", "rich", "pyarrow.flight", "pyarrow._flight", "pyarrow.substrait", "pyarrow._substrait",
        "pyarrow.tests", "pyqtgraph.opengl", "pyqtgraph.examples", "PySide6.QtQml", "PySide6.QtQuick",
    ],
)

UNUSED = re.compile(
    r"(?i)arrow_(python_)?flight|pyarrow/(include|includes|src|tests)/|\.(pxd|pyx|pxi|pyi|h)$|Qt/translations/"
    r"|Qt6?(Qml|Quick|VirtualKeyboard|Pdf|EglFS)|egldeviceintegrations|libq(eglfs|vnc|linuxfb|minimalegl|vkkhrdisplay|gtk3)"
    r"|sklearn/datasets/(data|images|descr|tests)/"
)
analysis.binaries, analysis.datas = (
    [entry for entry in entries if not UNUSED.search(entry[0].replace("\\", "/"))]
    for entries in (analysis.binaries, analysis.datas)
)

code = PYZ(analysis.pure)
icon = {"win32": root / "packaging/windows/app.ico", "darwin": root / "resources/icons/app.png"}.get(sys.platform)


def version_information():
    from PyInstaller.utils.win32 import versioninfo as info

    number = (*map(int, VERSION.split(".")), 0)
    words = {"ProductName": "UroCall", "FileDescription": "UroCall", "FileVersion": VERSION, "ProductVersion": VERSION, "LegalCopyright": "MIT licence"}
    table = info.StringTable("040904B0", [info.StringStruct(*each) for each in words.items()])
    return info.VSVersionInfo(info.FixedFileInfo(number, number), [info.StringFileInfo([table]), info.VarFileInfo([info.VarStruct("Translation", [0x409, 1200])])])


# On Windows a program has a console or has none, so the window and the command line each get their own.
on_windows = sys.platform == "win32"
consoles = {"UroCall": False, "urocall-cli": True} if on_windows else {"urocall": sys.platform == "linux"}
programs = [
    EXE(code, analysis.scripts, exclude_binaries=True, name=name, console=console, icon=icon and str(icon), version=version_information() if on_windows else None)
    for name, console in consoles.items()
]
folder = COLLECT(*programs, analysis.binaries, analysis.datas, name="UroCall")

if sys.platform == "darwin":
    opens = {"CFBundleTypeName": "Lab data", "CFBundleTypeRole": "Viewer", "LSHandlerRank": "Alternate", "LSItemContentTypes": ["public.data", "public.folder"]}
    BUNDLE(folder, name="UroCall.app", icon=str(icon), version=VERSION, info_plist={"NSHighResolutionCapable": True, "CFBundleDocumentTypes": [opens]})
