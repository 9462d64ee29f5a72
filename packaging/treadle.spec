# PyInstaller makes the launcher, with Python's library and the modules that start it.
# It is not asked to trace imports, as Treadle and its libraries load modules by name.
import sys

from PyInstaller.compat import PY3_BASE_MODULES

analysis = Analysis(
    ["entry.py"],
    excludes=["treadle", *sys.stdlib_module_names - {*PY3_BASE_MODULES, "struct", "_struct", "zlib"}],
)
# This one lets pkgutil list a package's modules.
hooks = [("pyi_rth_pkgutil", f"{HOMEPATH}/PyInstaller/hooks/rthooks/pyi_rth_pkgutil.py", "PYSOURCE")]
launcher = EXE(PYZ([]), hooks, analysis.scripts, exclude_binaries=True, name="treadle")
python = [entry for entry in analysis.binaries if entry[0].startswith("libpython")]
COLLECT(launcher, python, analysis.datas, name="treadle")
