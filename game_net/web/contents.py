"""Everything of a game that goes into its page."""

import glob
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from game_net.protocol.limits import MIB
from game_net.web.assets import files_named, is_forbidden, texts_in
from game_net.web.modules import Modules

MOST_BYTES = 200 * MIB  # itch.io's limit for one file, and a browser holds it all in memory
OURSELVES = Path(__file__).parents[1]


@dataclass(frozen=True)
class Contents:
    """Names are paths from the folder that holds the whole game."""

    script: str
    module: str | None
    """The script's name as a module, if it is in a package."""
    working_folder: str
    module_folders: list[str]
    files: dict[str, Path]
    left_out: list[str]
    """Those that the game names, but that may be secret."""
    libraries: dict[str, Path]
    compiled: list[str]
    missing: list[str]
    """Imports that cannot be found on this machine."""


def contents_of(script: Path, include: Iterable[str], exclude: Iterable[str]) -> Contents:
    if not (script.is_file() and script.suffix in (".py", ".pyw")):
        raise ValueError(f"there is no Python file {script}")
    script, here = script.resolve(), Path.cwd().resolve()
    top = next(folder for folder in script.parents if not (folder / "__init__.py").exists())
    root = here if top.is_relative_to(here) and not is_forbidden(script, here) else top
    excluded = set(_matching(exclude, here, "--exclude"))
    modules = Modules(script, [script.parent, top], excluded)

    def root_of(path: Path) -> Path:
        return next((it for it in (root, *modules.folders) if path.is_relative_to(it)), root)

    def name_of(path: Path) -> str:
        base = root_of(path)
        return path.relative_to(base).as_posix() if path.is_relative_to(base) else path.name

    texts = {text for tree in modules.own.values() for text in texts_in(tree)}
    folders = {top, *(file.parent for file in modules.own)}
    beside_code = {file for it in folders for file in files_named(texts, it, root_of(it))}
    from_here = files_named(texts, root, root)
    wanted = {*modules.own, *beside_code, *from_here, *_matching(include, here, "--include")}
    wanted -= excluded
    packed = {file for file in wanted if not is_forbidden(file, root_of(file))}
    if (size := sum(file.stat().st_size for file in packed)) > MOST_BYTES:
        raise ValueError(f"the game is {size // MIB} MiB and the limit is 200: use --exclude")
    in_package = top != script.parent
    return Contents(
        script=name_of(script),
        module=".".join(script.relative_to(top).with_suffix("").parts) if in_package else None,
        working_folder="." if from_here - beside_code else name_of(top),
        module_folders=list(map(name_of, modules.folders)),
        files={name_of(file): file for file in sorted(packed)},
        left_out=sorted(map(name_of, wanted - packed)),
        libraries={"game_net": OURSELVES, **modules.libraries},
        compiled=sorted(modules.compiled),
        missing=sorted(modules.missing),
    )


def _matching(patterns: Iterable[str], folder: Path, option: str) -> Iterable[Path]:
    for pattern in patterns:
        matches = [folder / each for each in glob.glob(pattern, root_dir=folder, recursive=True)]  # noqa: PTH207
        if not matches and option == "--include":
            raise ValueError(f"--include {pattern} matches no file")
        for match in matches:
            yield from (file.resolve() for file in (match, *match.rglob("*")) if file.is_file())
