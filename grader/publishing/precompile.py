"""Runs inside Pyodide while a site is built, and adds bytecode to the archives in /archives.

A browser keeps no `__pycache__`, so without this every kernel would compile IPython and NumPy
afresh. Only the modules that a lesson imports get bytecode, which keeps the download small.
"""

import marshal
import sys
import sysconfig
import zipfile
from importlib import import_module
from importlib.util import MAGIC_NUMBER, cache_from_source
from pathlib import Path

WHAT_A_LESSON_IMPORTS = ["micropip", "IPython", "ipywidgets", "numpy.random", "drawsvg"]

# The flag says "use me without looking at the source", whose date changes as it is unpacked.
UNCHECKED_HEADER = MAGIC_NUMBER + (1).to_bytes(4, "little") + bytes(8)


def add_bytecode(path: Path, imported: set[str]) -> None:
    is_wheel = path.suffix == ".whl"
    root = sysconfig.get_path("purelib") if is_wheel else Path(zipfile.__file__).parents[1]
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        for name in archive.namelist():
            installed = f"{root}/{name}"
            ours = name.startswith(("jax4py/", "grader/"))
            if name.endswith(".py") and (ours or installed in imported):
                code = compile(archive.read(name), installed, "exec")
                # Python looks beside the source in a zip, and in __pycache__ in a folder.
                target = cache_from_source(name) if is_wheel else f"{name}c"
                archive.writestr(target, UNCHECKED_HEADER + marshal.dumps(code))


if __name__ == "__main__":
    for module in WHAT_A_LESSON_IMPORTS:
        import_module(module)
    import_module("IPython").InteractiveShell()
    imported = {str(getattr(module, "__file__", "")) for module in list(sys.modules.values())}
    for path in [*Path("/archives").glob("*.whl"), Path("/archives/python_stdlib.zip")]:
        add_bytecode(path, imported)
