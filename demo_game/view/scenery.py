"""The floor and the walls, painted once for each brightness of the beat."""

import pygame

from demo_game.grid import HEALTH, POWER, SPAWN, TILE, Grid
from demo_game.view.art import CYAN, PICKUP_LOOKS, PINK, dimmed, picture, stamp

SHADES = 8
RIM, ROUNDING = 2, 9
FINE = 2  # walls are drawn this much too large and then shrunk, to smooth their corners


def paint_scenery(grid: Grid) -> list[pygame.Surface]:
    """The arena, from its dimmest to its brightest."""
    shape = _wall_shape(grid)
    inside = _shrunk(shape, RIM * FINE)
    shape, inside = (pygame.transform.smoothscale(s, grid.size) for s in (shape, inside))

    base = _tiled("floor", grid.size).convert()
    for spawn in grid.find(SPAWN):
        stamp(base, picture("pad", (52, 60, 104)), spawn)
    for kind in (HEALTH, POWER):
        for place in grid.find(kind):
            stamp(base, picture("pad", dimmed(PICKUP_LOOKS[kind][1], 0.4)), place)
    base.blit(_cut(pygame.Surface(grid.size), _blurred(shape, 8)), (3, 8))  # the walls' shadow
    base.blit(_cut(_tiled("wall", grid.size), shape), (0, 0))

    shape.blit(inside, (0, 0), special_flags=pygame.BLEND_RGBA_SUB)  # which leaves the rim
    neon = pygame.Surface(grid.size)
    neon.blit(_cut(_gradient(grid.size), shape), (0, 0))
    near, far = _blurred(neon, 4), _blurred(_blurred(neon, 20), 8)
    for halo in near, far, far:
        neon.blit(halo, (0, 0), special_flags=pygame.BLEND_RGB_ADD)

    shades = []
    for shade in range(SHADES):
        lit = pygame.Surface(grid.size)
        lit.fill(dimmed((255, 255, 255), 0.5 + 0.5 * shade / (SHADES - 1)))
        lit.blit(neon, (0, 0), special_flags=pygame.BLEND_RGB_MULT)
        lit.blit(base, (0, 0), special_flags=pygame.BLEND_RGB_ADD)
        shades.append(lit)
    return shades


def _wall_shape(grid: Grid) -> pygame.Surface:
    """Opaque where there is wall. Corners that stick out are rounded."""
    side = TILE * FINE
    shape = pygame.Surface((grid.size[0] * FINE, grid.size[1] * FINE), pygame.SRCALPHA)
    for y, row in enumerate(grid.rows):
        for x in range(len(row)):
            if (x, y) not in grid.floor:
                corners = [
                    ROUNDING * FINE if {(x + dx, y), (x, y + dy)} <= grid.floor else 0
                    for dy in (-1, 1)
                    for dx in (-1, 1)
                ]
                pygame.draw.rect(shape, "white", (x * side, y * side, side, side), 0, 0, *corners)
    return shape


def _shrunk(shape: pygame.Surface, by: int) -> pygame.Surface:
    shrunk = shape.copy()
    for angle in range(0, 360, 45):
        shrunk.blit(shape, pygame.Vector2(by, 0).rotate(angle), None, pygame.BLEND_RGBA_MIN)
    return shrunk


def _cut(material: pygame.Surface, shape: pygame.Surface) -> pygame.Surface:
    piece = material.convert_alpha()
    stencil = shape.copy()
    stencil.fill((255, 255, 255, 0), special_flags=pygame.BLEND_RGBA_MAX)
    piece.blit(stencil, (0, 0), special_flags=pygame.BLEND_RGBA_MULT)
    return piece


def _blurred(image: pygame.Surface, radius: int) -> pygame.Surface:
    """Shrinks and enlarges it. `radius` divides a tile."""
    width, height = image.get_size()
    small = pygame.transform.smoothscale(image, (width // radius, height // radius))
    blurred = pygame.transform.scale(small, (width, height))
    # Smooth enlarging runs from the middle of the first pixel to the middle of the last.
    middle = pygame.transform.smoothscale(small, (width - radius, height - radius))
    place = middle.get_rect(center=blurred.get_rect().center)
    blurred.fill((0, 0, 0, 0), place)
    blurred.blit(middle, place)
    return blurred


def _tiled(name: str, size: tuple[int, int]) -> pygame.Surface:
    surface, tile = pygame.Surface(size), picture(name)
    for x in range(0, size[0], tile.get_width()):
        for y in range(0, size[1], tile.get_height()):
            surface.blit(tile, (x, y))
    return surface


def _gradient(size: tuple[int, int]) -> pygame.Surface:
    corners = pygame.Surface((2, 2))
    corners.fill((130, 110, 255))
    corners.set_at((0, 0), CYAN)
    corners.set_at((1, 1), PINK)
    return pygame.transform.smoothscale(corners, size)
