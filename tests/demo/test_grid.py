import math
from random import Random

import pytest

from demo_game.files import ASSETS
from demo_game.grid import SPAWN, TILE, load_grid, parse_grid, tile_at
from demo_game.ship import GRID

ROOM = "#####\n#S..#\n#.#+#\n#####\n"


def test_every_floor_tile_of_the_arena_can_be_reached():
    reached, frontier = set(), [tile_at(*GRID.find(SPAWN)[0])]
    while frontier:
        x, y = tile = frontier.pop()
        if tile in GRID.floor and tile not in reached:
            reached.add(tile)
            frontier += [(x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1)]
    assert reached == GRID.floor


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", " \t\n"),
        lambda text: f"\n{text}\n  \n",
        str.rstrip,
    ],
    ids=["crlf", "bom", "trailing blanks", "blank lines", "no last newline"],
)
def test_a_map_reads_the_same_however_an_editor_saved_it(saved, tmp_path):
    path = tmp_path / "arena.txt"
    path.write_bytes(saved((ASSETS / "arena.txt").read_text()).encode())
    assert load_grid(path) == GRID


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        (b"", "nowhere to start"),
        (b"###\n#.#\n###", "nowhere to start"),
        (b"\n###\n#S?\n", r"line 3, column 3: '\?' is not a tile"),
        (b"###\n#S\n", "line 2 has 2 tiles and the first row has 3"),
        (b"S" * 26, "26 by 1 tiles"),
        (ROOM.encode("utf-16"), "UTF-8"),
    ],
)
def test_a_bad_map_is_refused_with_its_name_and_what_to_mend(content, advice, tmp_path):
    path = tmp_path / "arena.txt"
    path.write_bytes(content)
    with pytest.raises(ValueError, match=f"arena.txt: .*{advice}"):
        load_grid(path)


def test_the_edge_of_a_map_is_a_wall():
    grid = parse_grid("S.")
    assert grid.distance_to_wall(20, 20, 0) == 60
    assert grid.push_out(5, 35, 14) == (14, 26)


def test_a_ray_stops_at_the_first_wall():
    rng = Random(0)
    for _ in range(100):
        (x, y), angle = rng.choice(GRID.find(SPAWN)), rng.uniform(-math.pi, math.pi)
        reach = GRID.distance_to_wall(x, y, math.degrees(angle))
        steps = [*range(0, int(reach), TILE // 8), reach - 1e-6, reach + 1e-6]
        tiles = [tile_at(x + d * math.cos(angle), y + d * math.sin(angle)) for d in steps]
        assert GRID.floor.issuperset(tiles[:-1])
        assert tiles[-1] not in GRID.floor
