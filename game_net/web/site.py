"""A game's page, as files in memory: to write to a folder, or for a `Server` to give out."""

import html
import io
import json
import os
import zipfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from game_net.web.assets import is_forbidden
from game_net.web.contents import contents_of
from game_net.web.runtime import runtime_for

PAGE = Path(__file__).with_name("page")
SHORTEST_TOKEN = 8  # a shorter one could be in the code by chance


class Site:
    """Packs `script`, which is run with the server's URL and then `arguments` in `sys.argv`.

    - `server` is that URL, for a page that is kept somewhere else than on the game's server.
    - `runtime` is a folder with Pyodide in it, to carry along.
    - `include` and `exclude` are patterns that overrule what the script seems to need.
    """

    def __init__(
        self,
        script: str | os.PathLike[str],
        *,
        server: str | None = None,
        runtime: str | os.PathLike[str] | None = None,
        include: Iterable[str] = (),
        exclude: Iterable[str] = (),
        arguments: Sequence[str] = (),
        title: str | None = None,
    ) -> None:
        self.contents = contents = contents_of(Path(script), include, exclude)
        python = runtime_for(contents.compiled, None if runtime is None else Path(runtime))
        self._game = {f"game/{name}": file.read_bytes() for name, file in contents.files.items()}
        self.files = {name: file.read_bytes() for name, file in python.files.items()}
        """By the path that the page asks for."""
        self.files["game.zip"] = _zipped(self._game | _files_of(contents.libraries))
        self.files["page.js"] = (PAGE / "page.js").read_bytes()
        self.files["sockets.js"] = (PAGE / "sockets.js").read_bytes()
        settings = {
            "server": server,
            "script": contents.script,
            "module": contents.module,
            "folder": contents.working_folder,
            "path": contents.module_folders,
            "arguments": list(arguments),
            "pyodide": python.url,
            "imports": python.imports,
            "archives": python.archives,
            "bytes": sum(map(len, self.files.values())),
        }
        before, _, after = (PAGE / "index.html").read_text("utf-8").partition("{settings}")
        name = html.escape(title or Path(script).stem.replace("_", " ").title())
        parts = before.replace("{title}", name), json.dumps(settings).replace("<", r"\u003c")
        self.files["index.html"] = "".join([*parts, after.replace("{title}", name)]).encode()

    def check_is_without(self, token: str | None) -> None:
        for name, data in self._game.items() if token and len(token) >= SHORTEST_TOKEN else ():
            if str(token).encode() in data:
                raise ValueError(
                    f"{name.removeprefix('game/')} holds the server's token, and anyone can "
                    "download a page's files. Take it out: the page asks players for it"
                )

    def write_to(self, folder: Path) -> None:
        if folder.exists() and any(folder.iterdir()) and not (folder / "game.zip").exists():
            raise ValueError(f"{folder} has other files in it: choose an empty or a new folder")
        for name, data in self.files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(data)


def _files_of(libraries: dict[str, Path]) -> dict[str, bytes]:
    files = {}
    for place in libraries.values():
        for file in filter(Path.is_file, [place, *place.rglob("*")]):
            name = file.relative_to(place.parent)
            if file.parent != PAGE and not is_forbidden(file, place.parent):
                files[f"libraries/{name.as_posix()}"] = file.read_bytes()
    return files


def _zipped(files: dict[str, bytes]) -> bytes:
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, data in sorted(files.items()):  # with no dates, so that every server's is alike
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return packed.getvalue()
