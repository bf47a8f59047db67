"""Where a page gets its Python: Pyodide's own distribution, or a folder that it carries."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

PYODIDE = "https://cdn.jsdelivr.net/pyodide/v314.0.8/full/"
LOCK = "pyodide-lock.json"
CORE = ("pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm", "python_stdlib.zip", LOCK)


class Runtime(NamedTuple):
    url: str
    imports: list[str]
    """For Pyodide to find among its own packages."""
    archives: list[str]
    """Wheels and zips that stand in for any of those."""
    files: dict[str, Path]


def runtime_for(imports: Iterable[str], folder: Path | None) -> Runtime:
    if folder is None:
        return Runtime(PYODIDE, list(imports), [], {})
    core = folder / "pyodide" if (folder / "pyodide").is_dir() else folder
    for name in CORE:
        if not (core / name).is_file():
            raise ValueError(f"{folder} is not a Pyodide runtime: it has no {name}")
    runtime = Runtime("runtime/", [], [], {f"runtime/{name}": core / name for name in CORE})
    packages = json.loads((core / LOCK).read_bytes())["packages"]
    for name in imports:
        package = next((each for each in packages.values() if name in each["imports"]), None)
        if package and (core / package["file_name"]).is_file():
            runtime.imports.append(name)
            runtime.files.update({f"runtime/{n}": core / n for n in _wheels_of(package, packages)})
        elif found := sorted([*folder.glob(f"{name}[-_]*.whl"), *folder.glob(f"{name}.zip")]):
            runtime.archives.append(f"runtime/{found[-1].name}")
            runtime.files[runtime.archives[-1]] = found[-1]
        elif package:
            raise ValueError(f"the game imports {name}, but {folder} lacks {package['file_name']}")
    return runtime


def _wheels_of(package: dict[str, Any], packages: dict[str, Any]) -> set[str]:
    needs = (_wheels_of(packages[name], packages) for name in package["depends"])
    return {package["file_name"]}.union(*needs)
