import zipfile

from hatchling.builders.wheel import WheelBuilder

import game_net
from tests.waiting import ROOT, run_python


def test_every_public_name_can_be_imported():
    assert all(hasattr(game_net, name) for name in game_net.__all__)
    assert sorted(" ".join(game_net._HOMES.values()).split()) == game_net.__all__


def test_the_state_machines_and_helpers_import_no_io_and_no_engine():
    _, output, _ = run_python(
        "-c",
        "import sys, game_net.client.core, game_net.server.hub\n"
        "print({'asyncio', 'socket', 'websockets', 'pygame', 'panda3d'} & set(sys.modules))",
    )
    assert output == "set()\n"


def test_the_wheel_holds_two_packages_and_runs_the_demo_from_anywhere(tmp_path):
    [wheel] = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(site := tmp_path / "site")
    assert {path.name for path in site.iterdir() if not path.suffix} == {"game_net", "demo_game"}
    assert (site / "game_net/py.typed").exists()
    arguments = ("--headless", "--seconds", 0.5, "--screenshot", "shot.png")
    code, _, errors = run_python("-m", "demo_game", *arguments, cwd=site)
    assert (code, (site / "shot.png").exists()) == (0, True), errors
