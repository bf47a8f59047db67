"""What goes into a page, and above all what stays out."""

import io
import json
import re
import sys
import zipfile

import pytest

from game_net import Server, Site
from tests.waiting import ROOT, run_python

KEY = "-----BEGIN PRIVATE KEY-----"


@pytest.fixture
def project(tmp_path, monkeypatch):
    """Writes files, and gives the names of those that `main.py` gets packed with."""
    (folder := tmp_path / "game").mkdir()
    monkeypatch.chdir(folder)

    def pack(files, script="main.py", **options):
        for name, text in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text, "utf-8")
        pack.site = Site(script, **options)
        pack.names = zipfile.ZipFile(io.BytesIO(pack.site.files["game.zip"])).namelist()
        return {name.removeprefix("game/") for name in pack.names if name.startswith("game/")}

    return pack


def settings_of(site):
    return json.loads(re.search(r'json">(.*)</script>', site.files["index.html"].decode())[1])


def test_only_the_modules_that_are_imported_are_packed(project):
    needed = {
        "main.py": "import json, pygame, rules\ndef later():\n    from view import hud",
        "rules.py": "import game_net",
        "view/__init__.py": "",
        "view/hud.py": "from . import text\nfrom .art.tiles import TILE",
        "view/text.py": "",
        "view/art/tiles.py": "",
    }
    assert project({**needed, "admin.py": "", "view/editor.py": ""}) == needed.keys()
    assert settings_of(project.site)["imports"] == ["msgspec", "pygame"]


@pytest.mark.parametrize(
    "code",
    [
        "load('art/hero.png')",
        r"load('art\\hero.png')",
        "load(os.path.join('art', name))",
        "load(Path(__file__).parent / 'art' / name)",
        "load(f'{HERE}/art/{name}.png')",
        "load('art/%s.png' % name)",
        "load('art/' + name)",
        "load('art/he' + str(number) + '.png')",
        "ART = 'art'; load(os.path.join(ART, name)); print('あ' * 1, '" + "あ" * 90 + "')",
    ],
)
def test_an_asset_is_found_however_its_path_is_written(project, code):
    files = {"main.py": code, "art/hero.png": "", "docs/shot.png": "", "notes.txt": ""}
    assert project(files) == {"main.py", "art/hero.png"}


def test_a_map_brings_the_files_that_it_names(project):
    files = {
        "main.py": "load('maps/one.tmx'); f'{name}.wav'; f'{name}.json'",
        "maps/one.tmx": '<tileset source="../tiles/grass.tsx"/>',
        "tiles/grass.tsx": '<image source="grass.png"/>',
        "tiles/grass.png": "",
        "jump.wav": "",
    }
    assert project({**files, "maps/two.tmx": "", "saved.json": ""}) == files.keys()


def test_secrets_stay_out_even_when_they_are_named_or_asked_for(project, tmp_path):
    secrets = {
        ".env": "A=1",
        "prod.env": "A=1",
        ".git/config": "",
        "data/.hidden/a.png": "",
        "data/site.pem": "",
        "data/notes.txt": KEY,
        "data/credentials.json": "",
        "data/api_key.txt": "",
        "Ann.secret": "",
        "id_rsa": "",
        "env/pyvenv.cfg": "",
        "env/lib/a.png": "",
        "../outside.png": "",
    }
    named = [*secrets, "data", "env", ".git", ".", "..", str(tmp_path / "outside.png")]
    code = f"Path('data'); names = {named}"
    kept = {"main.py": code, "data/key.png": "", "data/keys.json": ""}
    assert project(kept | secrets) == kept.keys()
    assert project({}, include=["**", ".env", ".git"]) == kept.keys()


@pytest.mark.skipif(sys.platform == "win32", reason="needs symbolic links")
def test_a_link_does_not_lead_out_of_the_game(project, tmp_path):
    project({"main.py": "'art'", "art/a.png": "", ".env": "", "../private/b.png": ""})
    (tmp_path / "game/art/b.png").symlink_to(tmp_path / "private/b.png")
    (tmp_path / "game/art/c.txt").symlink_to(tmp_path / "game/.env")
    (tmp_path / "game/art/more").symlink_to(tmp_path / "private")
    assert project({}) == {"main.py", "art/a.png"}


@pytest.mark.parametrize(
    "code",
    ["os.path.join('levels', 'one.lvl')", "f'levels/{name}.lvl'", "L = 'levels'; L / 'one.lvl'"],
)
def test_a_file_of_any_type_is_packed_if_the_code_spells_that_out(project, code):
    files = {"main.py": code, "levels/one.lvl": ""}
    assert project({**files, "levels/one.psd": ""}) == files.keys()


def test_a_mere_word_or_an_excluded_module_publishes_no_data(project):
    files = {"main.py": "import rules; mode = 'server'", "rules.py": "'answers.json'"}
    data = {"answers.json": "", "server/players.csv": ""}
    assert project(files | data, exclude=["rules.py"]) == {"main.py"}


def test_a_package_from_elsewhere_in_the_project_is_sifted_as_the_games_own(
    project, tmp_path, monkeypatch
):
    monkeypatch.syspath_prepend(tmp_path / "common")
    shared = {
        "shared/__init__.py": "",
        "shared/rules.py": "",
        "shared/admin.py": "",
        "shared/a.key": KEY,
    }
    files = {f"../common/{name}": text for name, text in shared.items()}
    packed = project({"main.py": "import shared.rules, nowhere", **files})
    assert packed == {"main.py", "shared/__init__.py", "shared/rules.py"}
    assert not any("libraries/shared" in name for name in project.names)
    assert project.site.contents.missing == ["nowhere"]


def test_what_is_named_only_for_the_server_stays_out(project):
    files = {"main.py": "Server(options={'save': 'cards.json'})", "cards.json": ""}
    assert project(files) == {"main.py"}


def test_include_and_exclude_overrule_the_search(project):
    files = {"main.py": "'art'", "art/a.png": "", "art/big.wav": "", "levels/1.bin": ""}
    packed = project(files, include=["levels"], exclude=["**/*.wav"])
    assert packed == {"main.py", "art/a.png", "levels/1.bin"}


def test_a_script_in_a_package_runs_as_a_module_with_assets_from_where_it_is_run(project):
    files = {"src/app/__init__.py": "", "src/app/main.py": "'art/a.png'", "art/a.png": ""}
    assert project(files, "src/app/main.py") == files.keys()
    assert settings_of(project.site)["module"] == "app.main"
    assert settings_of(project.site)["folder"] == "."


def test_a_plain_library_is_carried_and_a_compiled_one_is_left_to_pyodide(project):
    project({"main.py": "import iniconfig, numpy"})
    assert "libraries/iniconfig/__init__.py" in project.names
    assert not any("numpy" in name or name.endswith(".pyc") for name in project.names)
    assert "numpy" in settings_of(project.site)["imports"]


def test_a_title_and_settings_stay_text(project):
    project({"main.py": ""}, title="</title><b>{settings}", arguments=["</script><b>"])
    assert b"<b>" not in project.site.files["index.html"]
    assert settings_of(project.site)["arguments"] == ["</script><b>"]


def test_a_page_that_would_give_away_the_token_is_not_served(project):
    project({"main.py": "Session(url, token='open sesame')"})
    with pytest.raises(ValueError, match=r"main\.py holds the server's token"):
        Server(web="main.py", token="open sesame").start()


def test_the_demo_is_packed_with_its_assets_and_nothing_else(monkeypatch):
    monkeypatch.chdir(ROOT)
    contents = Site("demo_game/in_browser.py").contents
    assert {name.split("/")[0] for name in contents.files} == {"assets", "demo_game"}
    assert {"assets/arena.txt", "assets/shot.wav", "assets/hull.png"} < contents.files.keys()
    assert list(contents.libraries) == ["game_net"]
    assert contents.compiled == ["msgspec", "pygame"]


def test_the_command_lists_what_it_packed_and_can_be_run_again(project):
    project({"main.py": "'site', 'token.txt', 'a.png'", "a.png": "", "token.txt": ""})
    for _ in range(2):
        code, output, _ = run_python(
            "-m", "game_net", "web", "main.py", "--server", "a.org", cwd="."
        )
        assert code == 0
        assert re.findall(r"\d  (.*)", output) == ["a.png", "main.py"]
        assert "may be secret: token.txt" in output


@pytest.mark.parametrize(
    "arguments, cause",
    [
        ("none.py --server a.org", "there is no Python file none.py"),
        ("bad.py --server a.org", "bad.py, line 1"),
        ("main.py --server a.org/?key=1", "cannot have a query"),
        ("main.py --server a.org --out .", "has other files in it"),
        ("main.py --server a.org --runtime .", "is not a Pyodide runtime"),
        ("main.py --server a.org --include *.ogg", "matches no file"),
    ],
)
def test_a_mistake_is_one_line(project, arguments, cause):
    project({"main.py": "", "bad.py": "def"})
    code, _, errors = run_python("-m", "game_net", "web", *arguments.split(), cwd=".")
    assert (code, errors.count("\n")) == (1, 1)
    assert cause in errors
