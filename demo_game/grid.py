"""The arena's map: a grid of tiles read from text, and the geometry of its walls."""

import math
from dataclasses import dataclass
from pathlib import Path

TILE = 40  # pixels
MOST_COLUMNS, MOST_ROWS = 25, 18  # what fits in the window
WALL, FLOOR, SPAWN, HEALTH, POWER = "#", ".", "S", "+", "*"
LEGEND = {WALL: "wall", FLOOR: "floor", SPAWN: "spawn", HEALTH: "health", POWER: "power"}

Tile = tuple[int, int]
Point = tuple[float, float]


def tile_at(x: float, y: float) -> Tile:
    return int(x // TILE), int(y // TILE)


def centre_of(tile: Tile) -> Point:
    return (tile[0] + 0.5) * TILE, (tile[1] + 0.5) * TILE


@dataclass(frozen=True)
class Grid:
    rows: tuple[str, ...]
    floor: frozenset[Tile]
    """Every other tile is a wall, including those beyond the edge."""

    @property
    def size(self) -> tuple[int, int]:
        return len(self.rows[0]) * TILE, len(self.rows) * TILE

    def find(self, symbol: str) -> list[Point]:
        return [centre_of((x, y)) for x, y in sorted(self.floor) if self.rows[y][x] == symbol]

    def push_out(self, x: float, y: float, radius: float) -> Point:
        """Move a circle clear of the walls. Its centre is on the floor, and it fits in a tile."""
        # So it can only touch the tiles around the nearest corner of the grid.
        corner_x, corner_y = round(x / TILE) * TILE, round(y / TILE) * TILE
        gap_x, gap_y = x - corner_x, y - corner_y
        column, row = int(x // TILE), int(y // TILE)
        side_x, side_y = 1 if gap_x < 0 else -1, 1 if gap_y < 0 else -1

        if abs(gap_x) < radius and (column + side_x, row) not in self.floor:
            gap_x = -side_x * radius
        if abs(gap_y) < radius and (column, row + side_y) not in self.floor:
            gap_y = -side_y * radius
        gap = math.hypot(gap_x, gap_y)
        if 0 < gap < radius and (column + side_x, row + side_y) not in self.floor:
            gap_x, gap_y = gap_x * radius / gap, gap_y * radius / gap
        return corner_x + gap_x, corner_y + gap_y

    def distance_to_wall(self, x: float, y: float, angle: float) -> float:
        """How far a ray gets. It visits only the tiles that it crosses."""
        dx, dy = direction(angle)
        column, row = tile_at(x, y)
        distance = 0.0
        while (column, row) in self.floor:
            to_column = ((column + (dx > 0)) * TILE - x) / dx if dx else math.inf
            to_row = ((row + (dy > 0)) * TILE - y) / dy if dy else math.inf
            if to_column < to_row:
                distance, column = to_column, column + (1 if dx > 0 else -1)
            else:
                distance, row = to_row, row + (1 if dy > 0 else -1)
        return distance


def direction(angle: float) -> Point:
    """Angles are degrees, clockwise on the screen from the right."""
    return math.cos(math.radians(angle)), math.sin(math.radians(angle))


def angle_to(start: Point, end: Point) -> float:
    return math.degrees(math.atan2(end[1] - start[1], end[0] - start[0]))


def load_grid(path: Path) -> Grid:
    """Read a map, or raise a `ValueError` that says what to mend and where."""
    try:
        return parse_grid(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise ValueError(f"{path}: save it as UTF-8 text") from None
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def parse_grid(text: str) -> Grid:
    lines = {n: line.rstrip() for n, line in enumerate(text.splitlines(), 1) if line.strip()}
    rows = tuple(lines.values())
    for number, line in lines.items():
        for column, symbol in enumerate(line, 1):
            if symbol not in LEGEND:
                choices = ", ".join(f"{known} ({name})" for known, name in LEGEND.items())
                raise ValueError(
                    f"line {number}, column {column}: {symbol!r} is not a tile. Use {choices}"
                )
        if len(line) != len(rows[0]):
            raise ValueError(
                f"line {number} has {len(line)} tiles and the first row has {len(rows[0])}: "
                "make every row the same length"
            )
    if not any(SPAWN in row for row in rows):
        raise ValueError(f"there is nowhere to start: mark at least one tile with {SPAWN}")
    if len(rows[0]) > MOST_COLUMNS or len(rows) > MOST_ROWS:
        raise ValueError(
            f"the map is {len(rows[0])} by {len(rows)} tiles, "
            f"and at most {MOST_COLUMNS} by {MOST_ROWS} fit in the window"
        )
    floor = {(x, y) for y, row in enumerate(rows) for x, tile in enumerate(row) if tile != WALL}
    return Grid(rows, frozenset(floor))
