"""Which other files a game needs: those that its code names. Whatever is packed becomes public."""

import ast
import os
import re
from collections.abc import Iterator
from pathlib import Path

MEDIA = {
    ".bmp", ".flac", ".gif", ".ico", ".jpeg", ".jpg", ".mid", ".mod", ".mp3", ".ogg", ".opus",
    ".otf", ".png", ".svg", ".tga", ".tif", ".ttf", ".wav", ".webp", ".xm",
}  # fmt: skip
DATA = {
    ".csv", ".glsl", ".ini", ".json", ".ldtk", ".map", ".tmj", ".tmx", ".toml", ".tsj", ".tsx",
    ".txt", ".xml", ".yaml", ".yml",
}  # fmt: skip
PATH_FUNCTIONS = {"Path", "glob", "join", "joinpath", "listdir", "scandir", "walk"}
LONGEST_NAME, SNIFFED_BYTES = 200, 64 * 1024

_SECRET_NAME = re.compile(
    r"\.(env|key|pem|p12|pfx|ppk|jks)$|^id_(rsa|dsa|ecdsa|ed25519)"
    r"|secret|credential|passw|(^|[\W_])(tokens?|api.?keys?)([\W_]|$)",
    re.IGNORECASE,
)
_BLANK = re.compile(r"%[\d.]*[sdi]|\{[^{}]*\}")
_FILE_NAME = re.compile(r"""["']([^"'<>\n]{1,200}\.\w{2,4})["']""")


def texts_in(tree: ast.AST) -> Iterator[str]:
    """Each text that may be a path, with `*` for what is filled in later, but none for a server.

    One that is used as a folder also comes with a slash at its end.
    """
    if _name_called(tree) == "Server":
        return
    if (text := _text_of(tree)) != "*":
        yield text
    is_division = isinstance(tree, ast.BinOp) and isinstance(tree.op, ast.Div)
    for child in ast.iter_child_nodes(tree):
        if is_division or _name_called(tree) in PATH_FUNCTIONS:
            yield f"{_text_of(child)}/"
        if not (isinstance(tree, ast.JoinedStr) and isinstance(child, ast.Constant)):
            yield from texts_in(child)


def _name_called(node: ast.AST) -> str | None:
    function = node.func if isinstance(node, ast.Call) else None
    return getattr(function, "attr", None) or getattr(function, "id", None)


def _text_of(node: ast.AST) -> str:
    match node:
        case ast.Constant(str(text)):
            return _BLANK.sub("*", text)
        case ast.JoinedStr(parts):
            return "".join(map(_text_of, parts))
        case ast.BinOp(left, ast.Add(), right):
            return _text_of(left) + _text_of(right)
        case ast.BinOp(left, ast.Div(), right):
            return f"{_text_of(left)}/{_text_of(right)}"
        case ast.Call(args=parts) if _name_called(node) in ("join", "Path") and len(parts) > 1:
            return "/".join(map(_text_of, parts))
    return "*"


def files_named(texts: set[str], folder: Path, root: Path) -> set[Path]:
    """Those in `root` that the texts name from this folder, and those that they name in turn."""
    matches = {
        (path, text.endswith("/")) for text in texts for path in _matches(text, folder, root)
    }
    waiting = [path for path, _ in matches if path.is_file()]
    for named, is_surely_a_folder in matches:
        if named.is_dir():  # a mere word, as in `mode = "server"`, publishes no data
            waiting += _files_under(named, root, MEDIA | DATA if is_surely_a_folder else MEDIA)
            waiting += [it for text in texts for it in _matches(text, named, root) if it.is_file()]
    found: set[Path] = set()
    while waiting:
        if (file := waiting.pop()) not in found:
            found.add(file)
            if file.suffix.lower() in DATA:  # a map names its tiles
                names = set(_FILE_NAME.findall(file.read_text("utf-8", "replace")))
                paths = (path for name in names for path in _matches(name, file.parent, root))
                waiting += filter(Path.is_file, paths)
    return found


def is_forbidden(file: Path, root: Path) -> bool:
    """Whether it is hidden, outside the game, in a virtual environment, or looks like a secret."""
    if not _is_open_to_us(file, root):
        return True
    if file.suffix.lower() in (*MEDIA, ".py"):
        return False
    with file.open("rb") as opened:
        return bool(_SECRET_NAME.search(file.name)) or b"PRIVATE KEY" in opened.read(SNIFFED_BYTES)


def _matches(text: str, folder: Path, root: Path) -> Iterator[Path]:
    text = re.sub(r"\*+", "*", text.replace("\\", "/"))
    text = re.sub(r"^(\*?/)+", "", text).rstrip("/")  # it starts from some folder of the game's
    if not (text.isprintable() and len(text.encode()) < LONGEST_NAME and re.search(r"\w", text)):
        return
    if ":" in text or ("*" in text and not re.search(r"/|\.\w+$", text)):
        return
    for match in folder.glob(text.replace("[", "[[]")) if "*" in text else [folder / text]:
        match = Path(os.path.normpath(match))
        if match in (root, folder) or not os.path.exists(match) or match.suffix == ".py":  # noqa: PTH110
            continue
        # `f"{name}.json"` would be every such file beside the script, saved games and all.
        is_vague = text.startswith("*.") or text.endswith("*")
        is_plausible = not is_vague or match.suffix.lower() in MEDIA or match.is_dir()
        if is_plausible and _is_open_to_us(match, root):
            yield match


def _files_under(folder: Path, root: Path, suffixes: set[str]) -> Iterator[Path]:
    for entry in folder.iterdir():
        if entry.is_dir() and not entry.is_symlink() and _is_open_to_us(entry, root):
            yield from _files_under(entry, root, suffixes)
        elif entry.is_file() and entry.suffix.lower() in suffixes:
            yield entry


def _is_open_to_us(path: Path, root: Path) -> bool:
    """Where it stands, and where any link leads."""
    for each in (path, path.resolve()):
        if not each.is_relative_to(root):
            return False
        inner = [root / part for part in (each.relative_to(root), *each.relative_to(root).parents)]
        if any(map(_is_not_the_games, inner[:-1])):
            return False
    return True


def _is_not_the_games(path: Path) -> bool:
    marks = ("pyvenv.cfg", "conda-meta", "game.zip")  # the last is in an earlier page of ours
    is_hidden = path.name.startswith(".") or path.name in ("__pycache__", "node_modules")
    return is_hidden or (path.is_dir() and any((path / mark).exists() for mark in marks))
