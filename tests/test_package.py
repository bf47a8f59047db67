import ast
import graphlib
import zipfile

from hatchling.builders.wheel import WheelBuilder

import game_net
from tests.waiting import ROOT, run_python


def test_every_public_name_can_be_imported():
    assert all(hasattr(game_net, name) for name in game_net.__all__)
    assert not hasattr(game_net, "Sesion")


def test_the_state_machines_and_helpers_import_no_io_and_no_engine():
    _, output, _ = run_python(
        "-c",
        "import sys, game_net.client.core, game_net.server.hub\n"
        "print({'asyncio', 'socket', 'websockets', 'pygame', 'panda3d'} & set(sys.modules))",
    )
    assert output == "set()\n"


LAYERS = "errors clock state smoothing protocol game replication client server transport".split()  # noqa: SIM905
MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for package in ("game_net", "demo_game")
    for path in (ROOT / package).rglob("*.py")
}


def imports_of(module):
    """Wherever they stand: at the top, in a function or under TYPE_CHECKING."""
    found = set()
    for node in ast.walk(ast.parse(MODULES[module].read_text("utf-8"))):
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{module} has a relative import"
            names = {f"{node.module}.{alias.name}" for alias in node.names}
            found |= {name if name in MODULES else node.module for name in names}
    return found


def layer_of(module):
    name = [*module.split("."), ""][1]
    return LAYERS.index(name) if name in LAYERS else len(LAYERS)


def test_no_imports_form_a_cycle():
    graph = {module: imports_of(module) & MODULES.keys() for module in MODULES}
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(MODULES)


def test_each_layer_imports_only_from_those_before_it():
    ours = {module for module in MODULES if module.startswith("game_net")}
    for module in ours:
        later = {other for other in imports_of(module) & ours if layer_of(other) > layer_of(module)}
        assert not later, module


def test_the_state_machines_have_no_thread_or_lock():
    machines = [m for m in MODULES if m.startswith("game_net.") and layer_of(m) < len(LAYERS) - 1]
    assert [m for m in machines if "threading" in imports_of(m)] == ["game_net.clock.local"]


def test_a_bundler_can_follow_every_import():
    """Nuitka reads import statements, and skips what is under TYPE_CHECKING."""
    tree = ast.parse(MODULES["game_net"].read_text("utf-8"))
    stated = {node.names[0].name for node in ast.walk(tree) if isinstance(node, ast.Import)}
    exported = [getattr(game_net, name) for name in game_net.__all__]
    homes = {value.__module__ for value in exported if value.__module__.startswith("game_net")}
    assert homes <= stated


def test_the_wheel_holds_two_packages_and_runs_the_demo_from_anywhere(tmp_path):
    [wheel] = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(site := tmp_path / "site")
    assert {path.name for path in site.iterdir() if not path.suffix} == {"game_net", "demo_game"}
    assert (site / "game_net/py.typed").exists()
    arguments = ("--headless", "--seconds", 0.5, "--screenshot", "shot.png")
    code, _, errors = run_python("-m", "demo_game", *arguments, cwd=site)
    assert (code, (site / "shot.png").exists()) == (0, True), errors
