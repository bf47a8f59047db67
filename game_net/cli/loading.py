"""Reading what the command line names: a game, its options and a certificate."""

import ast
import importlib.util
import re
import ssl
import sys
from pathlib import Path
from typing import Any

import msgspec

from game_net.game.game import BaseGame
from game_net.game.rules import rules_of


def load_game(spec: str) -> type[BaseGame]:
    place, _, name = spec.rpartition(":")
    if not place or not name:
        raise ValueError(f"name the game as module:Class, such as pong:Pong, not {spec!r}")
    file = Path(place)
    folder, module_name = (file.parent, file.stem) if file.suffix == ".py" else (Path(), place)
    sys.path.insert(0, str(folder.resolve()))
    try:
        _check_only_defines(module_name)
        game = getattr(importlib.import_module(module_name), name, None)
    except ModuleNotFoundError as error:
        raise ValueError(f"cannot load {place} from {Path.cwd()}: {error}") from None
    if not (isinstance(game, type) and issubclass(game, BaseGame)):
        raise ValueError(f"{place} has no subclass of game_net.Game or RollbackGame called {name}")
    try:
        rules_of(game)
    except TypeError as error:
        raise ValueError(error) from None
    return game


def _check_only_defines(module_name: str) -> None:
    """Importing a script runs it, and this one would start to play."""
    spec = importlib.util.find_spec(module_name)
    if not (spec and spec.origin and spec.origin.endswith(".py")):
        return
    not_run = ast.If | ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
    for statement in ast.parse(Path(spec.origin).read_bytes(), spec.origin).body:
        if not isinstance(statement, not_run) and re.search(r"\bSession\(", ast.unparse(statement)):
            raise ValueError(f'put the loop of {module_name} under `if __name__ == "__main__":`')


def read_options(file: Path) -> dict[str, Any]:
    try:
        return msgspec.json.decode(file.read_text("utf-8-sig"), type=dict[str, Any])
    except (msgspec.DecodeError, UnicodeError) as error:
        raise ValueError(f"{file} must be a JSON object in UTF-8: {error}") from None


def server_tls(cert: str | None, key: str | None) -> ssl.SSLContext:
    if cert is None:
        raise ValueError("--key needs --cert")
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(cert, key)
    except OSError as error:
        raise OSError(f"cannot load the PEM certificate {cert} and its key: {error}") from None
    return context
