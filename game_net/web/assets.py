"""Which other files a game needs: those that its code names. Whatever is packed becomes public."""

import ast
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

MEDIA = {
    ".bmp", ".flac", ".gif", ".ico", ".jpeg", ".jpg", ".mid", ".mod", ".mp3", ".ogg", ".opus",
    ".otf", ".png", ".svg", ".tga", ".tif", ".ttf", ".wav", ".webp", ".xm",
}  # fmt: skip
DATA = {
    ".csv", ".glsl", ".ini", ".json", ".ldtk", ".map", ".tmj", ".tmx", ".toml", ".tsj", ".tsx",
    ".txt", ".xml", ".yaml", ".yml",
}  # fmt: skip
LONGEST_NAME, SNIFFED_BYTES = 200, 64 * 1024

_SECRET_NAME = re.compile(
    r"\.(env|key|pem|p12|pfx|ppk|jks)$|^id_(rsa|dsa|ecdsa|ed25519)"
    r"|secret|credential|passw|(^|[\W_])(tokens?|api.?keys?)([\W_]|$)",
    re.IGNORECASE,
)
_BLANK = re.compile(r"%[\d.]*[sdi]|\{[^{}]*\}")
_FILE_NAME = re.compile(r"""["']([^"'<>\n]{1,200}\.\w{2,4})["']""")


def texts_in(tree: ast.AST) -> Iterator[str]:
    """Each piece of text, with `*` for what is filled in later, but none that is for a server."""
    if isinstance(tree, ast.Call) and ast.unparse(tree.func).rpartition(".")[2] == "Server":
        return
    if isinstance(tree, ast.JoinedStr):
        yield "".join(str(it.value) if isinstance(it, ast.Constant) else "*" for it in tree.values)
    elif isinstance(tree, ast.Constant) and isinstance(tree.value, str):
        yield "*" + tree.value if tree.value in MEDIA else _BLANK.sub("*", tree.value)
    for child in ast.iter_child_nodes(tree):
        if not (isinstance(tree, ast.JoinedStr) and isinstance(child, ast.Constant)):
            yield from texts_in(child)


def files_named(texts: Iterable[str], folder: Path, root: Path) -> set[Path]:
    """Those in `root` that the texts name from this folder, and those that they name in turn."""
    found: set[Path] = set()
    waiting = [file for text in texts for file in _matches(text, folder, root)]
    while waiting:
        if (file := waiting.pop()) not in found:
            found.add(file)
            if file.suffix.lower() in DATA:  # a map names its tiles
                names = set(_FILE_NAME.findall(file.read_text("utf-8", "replace")))
                waiting += [each for name in names for each in _matches(name, file.parent, root)]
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
    text = re.sub(r"\*+", "*", text.replace("\\", "/")).removeprefix("*/").lstrip("/")
    if not (text.isprintable() and len(text) < LONGEST_NAME and re.search(r"\w", text)):
        return
    if ":" in text or ("*" in text and not re.search(r"/|\.\w+$", text)):
        return
    is_exact, is_any_name = "*" not in text, text.startswith("*.")
    for match in [folder / text] if is_exact else folder.glob(text.replace("[", "[[]")):
        if not _is_open_to_us(match := Path(os.path.normpath(match)), root):
            continue
        if match.is_dir() and match not in (root, folder):
            yield from _assets_under(match, root)
        elif match.is_file() and match.suffix != ".py":
            suffix = match.suffix.lower()
            if is_exact or suffix in MEDIA or (suffix in DATA and not is_any_name):
                yield match


def _assets_under(folder: Path, root: Path) -> Iterator[Path]:
    for entry in folder.iterdir():
        if entry.is_dir() and not entry.is_symlink() and _is_open_to_us(entry, root):
            yield from _assets_under(entry, root)
        elif entry.is_file() and entry.suffix.lower() in MEDIA | DATA:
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
