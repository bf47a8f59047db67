"""Which Python files a script needs, found by reading its imports. Nothing is run."""

import ast
import sys
from collections.abc import Iterator
from importlib.machinery import EXTENSION_SUFFIXES
from importlib.util import find_spec
from pathlib import Path

PROVIDED = {"game_net", "js", "pyodide", *sys.stdlib_module_names}
COMPILED_FOR_US = {"msgspec", "pygame"}


class Modules:
    def __init__(self, script: Path, folders: list[Path], excluded: set[Path]) -> None:
        """`folders` are where the game's own modules may be, with the outermost last."""
        self.own: dict[Path, ast.Module] = {}
        self.folders = list(folders)
        """With those of any that turn out to be elsewhere on `sys.path`."""
        self.libraries: dict[str, Path] = {}
        """Those that are installed and plain Python, by name: each is a file or a folder."""
        self.compiled = {"msgspec"}
        """The names of the others, which only Pyodide can supply."""
        self.missing: set[str] = set()
        self._excluded = excluded
        self._add_own(script)
        package_name = ".".join(script.relative_to(folders[-1]).parent.parts)
        for package in _files_of(folders[-1], package_name):
            self._add_own(package)

    def _add_own(self, file: Path) -> None:
        if file in self.own or file in self._excluded:
            return
        tree = self.own[file] = _parse(file)
        for level, name in _imports_in(list(ast.walk(tree))):
            top = name.partition(".")[0]
            if level:
                folders = [file.parents[level - 1]]
            elif folder := self._folder_with_own(top):
                folders = [folder]
            else:
                folders = []
                self._add_library(top)
            for each in [each for folder in folders for each in _files_of(folder, name)]:
                self._add_own(each)

    def _folder_with_own(self, name: str) -> Path | None:
        if name in ("game_net", *COMPILED_FOR_US):  # even if they lie beside it
            return None
        for folder in self.folders:
            if (folder / f"{name}.py").is_file() or any((folder / name).glob("*.py")):
                return folder
        spec = None if name in PROVIDED else find_spec(name)
        places = spec and (spec.submodule_search_locations or filter(None, [spec.origin]))
        for place in map(Path, places or ()):
            if {"site-packages", "dist-packages"}.isdisjoint(place.parts):
                self.folders.append(place.parent.resolve())
                return self.folders[-1]
        return None

    def _add_library(self, name: str) -> None:
        if name in PROVIDED or name in self.libraries or name in self.compiled:
            return
        spec = None if name in COMPILED_FOR_US else find_spec(name)
        if spec is None and name not in COMPILED_FOR_US:
            self.missing.add(name)
        origin = Path(spec.origin) if spec and spec.origin else None
        place = origin.parent if origin and origin.stem == "__init__" else origin
        files = [] if place is None else [place, *place.rglob("*")]
        if place is None or any(file.name.endswith(tuple(EXTENSION_SUFFIXES)) for file in files):
            self.compiled.add(name)
            return
        self.libraries[name] = place
        # Only what a library always imports: the rest is usually optional, or for its own tests.
        if origin and origin.suffix == ".py":
            self._follow_library(origin, place.parent, set())

    def _follow_library(self, file: Path, folder: Path, seen: set[Path]) -> None:
        seen.add(file)
        for level, name in _imports_in(list(_parse(file).body)):
            top = name.partition(".")[0]
            if level or top == file.relative_to(folder).parts[0]:
                for each in _files_of(file.parents[level - 1] if level else folder, name):
                    if each not in seen:
                        self._follow_library(each, folder, seen)
            else:
                self._add_library(top)


def _parse(file: Path) -> ast.Module:
    try:
        return ast.parse(file.read_bytes(), file)
    except SyntaxError as error:
        raise ValueError(f"{file}, line {error.lineno}: {error.msg}") from None


def _imports_in(nodes: list[ast.AST]) -> Iterator[tuple[int, str]]:
    """Each with its number of leading dots. `from a import b` may name the module `a.b`."""
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from ((0, alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                yield node.level, ".".join(filter(None, [node.module, alias.name]))


def _files_of(folder: Path, name: str) -> Iterator[Path]:
    """The module, and the packages around it."""
    for part in filter(None, name.split(".")):
        folder /= part
        yield from filter(Path.is_file, (folder / "__init__.py", folder.with_name(f"{part}.py")))
