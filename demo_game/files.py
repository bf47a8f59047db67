"""Where the art, the sound and the arena are."""

from pathlib import Path

_HERE = Path(__file__).resolve().parent

# A wheel carries them inside the package, and a checkout beside it.
ASSETS = _HERE / "assets" if (_HERE / "assets").is_dir() else _HERE.parent / "assets"
