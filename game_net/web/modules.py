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
    def __init__(self, script: Path, folders: list[Path]) -> None:
        """`folders` are where the game's own modules may be, with the outermost last."""
        self.own: dict[Path, ast.Module] = {}
        self.libraries: dict[str, Path] = {}
        """Those that are plain Python, by name: each is a file or a folder."""
        self.compiled = {"msgspec"}
        """The names of the others, which only Pyodide can supply."""
        self._folders = folders
        self._add_own(script)
        for package in _files_of(
            folders[-1], ".".join(script.relative_to(folders[-1]).parent.parts)
        ):
            self._add_own(package)

    def _add_own(self, file: Path) -> None:
        if file in self.own:
            return
        tree = self.own[file] = _parse(file)
        for level, name in _imports_in(list(ast.walk(tree))):
            top = name.partition(".")[0]
            folders = [file.parents[level - 1]] if level else self._folders
            if not level and top in ("game_net", *COMPILED_FOR_US):  # even if they lie beside it
                folders = []
            found = [each for folder in folders for each in _files_of(folder, name)]
            for each in found:
                self._add_own(each)
            if not (level or found or any((folder / top).is_dir() for folder in folders)):
                self._add_library(top)

    def _add_library(self, name: str) -> None:
        if name in PROVIDED or name in self.libraries or name in self.compiled:
            return
        spec = None if name in COMPILED_FOR_US else find_spec(name)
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
