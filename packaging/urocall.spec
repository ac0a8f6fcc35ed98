# PyInstaller's recipe. packaging/bundle.py runs it.
import re
import sys
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_dynamic_libs, collect_submodules

root = Path(SPECPATH).parent
sys.path[:0] = [str(root), SPECPATH]
from left_out import LEFT_OUT

from engine import VERSION

ARROW_UNUSED = """flight substrait acero dataset dataset_orc dataset_parquet dataset_parquet_encryption parquet_encryption
    orc json feather s3fs gcsfs azurefs hdfs tests""".split()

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
    hiddenimports=[*collect_submodules("chardet"), "sklearn.neighbors._quad_tree"],
    runtime_hooks=[str(root / "packaging" / "left_out.py")],
    excludes=[
        *LEFT_OUT, "scipy.optimize._highspy._highs_options", "readline",
        "sklearn.cluster", "sklearn.manifold", "scipy.cluster", "scipy.signal", "scipy.io", "pandas.io.formats.style", "pydoc_data",
        "PySide6.QtTest", "PySide6.QtDBus",
        "umap", "numba", "polars", "duckdb", "matplotlib", "tkinter", "IPython", "pytest", "hypothesis", "mypy", "lxml",
        "PIL", "setuptools", "pygments", "rich", *(f"pyarrow.{start}{part}" for part in ARROW_UNUSED for start in ("", "_")),
        "pyqtgraph.opengl", "pyqtgraph.examples", "PySide6.QtQml", "PySide6.QtQuick",
    ],
)

UNUSED = re.compile(
    r"(?i)arrow_(python_)?flight|arrow_(s3|gcs|azure)|pyarrow/(include|includes|src|tests)/|\.(pxd|pyx|pxi|pyi|h)$|Qt/translations/"
    r"|Qt6?(Qml|Quick|VirtualKeyboard|Pdf|EglFS)|egldeviceintegrations|libq(eglfs|vnc|linuxfb|minimalegl|vkkhrdisplay|gtk3)"
    r"|plugins/(tls|generic|networkinformation)/|imageformats/(lib)?q(tiff|webp|icns|tga|wbmp|gif|pdf)|opengl32sw"
    r"|pyqtgraph/(colors/maps|icons/peegee)/|Qt6Test|sklearn/datasets/(data|images|descr|tests)/"
)
analysis.binaries, analysis.datas = (
    [entry for entry in entries if not UNUSED.search(entry[0].replace("\\", "/"))]
    for entries in (analysis.binaries, analysis.datas)
)

# Their docstrings take 5 MB. XGBoost needs its own.
documented = ("numpy", "scipy", "pandas", "sklearn", "narwhals", "pyqtgraph")
code = PYZ([(name, path, "PYMODULE-2" if name.split(".")[0] in documented else kind) for name, path, kind in analysis.pure])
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
