"""Graphs of a session's health, drawn over a game."""

import math
import re
import textwrap
from collections import deque
from typing import Any
from weakref import WeakKeyDictionary

import pygame

from game_net.client.core import SessionCore
from game_net.smoothing.interpolator import Interpolator
from game_net.smoothing.reconciler import Reconciler

WIDTH, ROW_HEIGHT, PADDING = 330, 22, 8
GRAPH_WIDTH, POINTS = 100, 50
REFRESH_MS = 200.0

# The panel is opaque, which is what makes it legible on any background.
PANEL, WELL, EDGE = (16, 19, 28), (30, 35, 50), (110, 120, 145)
LABEL, VALUE = (160, 170, 192), (240, 243, 250)
GOOD, BAD = (105, 225, 150), (255, 125, 110)
ROWS = {
    "rtt": (110, 195, 255),
    "jitter": (190, 160, 255),
    "offset": (105, 225, 150),
    "drift": (120, 225, 225),
    "delay": (255, 210, 110),
    "corrections": (255, 125, 110),
    "down / up": (255, 165, 215),
    "sockets": (200, 210, 120),
}

Reading = tuple[str, float]  # its text, and what to plot


def draw_overlay(
    screen: pygame.Surface,
    session: SessionCore,
    position: tuple[int, int] = (8, 8),
    *,
    reconciler: Reconciler[Any] | None = None,
    interpolator: Interpolator[Any] | None = None,
) -> pygame.Rect:
    """Call every frame, after drawing. Give the helpers if you use them without a `Game`."""
    if session not in _overlays:
        _overlays[session] = _Overlay()
    overlay = _overlays[session]
    now_ms = session.clock.now()
    if now_ms - overlay.read_ms >= REFRESH_MS:
        replica = session.replica
        predictor, smoother = reconciler or replica, interpolator or replica
        corrections = predictor.corrections if predictor else None
        overlay.read(session, now_ms, corrections, smoother.delay_ms if smoother else None)
    overlay.repaint_some()
    return screen.blit(overlay.panel, position)


class _Overlay:
    def __init__(self) -> None:
        self.panel = pygame.Surface((WIDTH, (len(ROWS) + 1) * ROW_HEIGHT + 2 * PADDING))
        self.panel.fill(PANEL)
        pygame.draw.rect(self.panel, EDGE, self.panel.get_rect(), 1)
        self.read_ms = -math.inf
        self._totals = (0, 0, 0)
        self._history: dict[str, deque[float]] = {name: deque(maxlen=POINTS) for name in ROWS}
        self._stale: dict[str, str] = {}
        self._status = ""
        for row, name in enumerate(ROWS, 1):
            self._write(name, LABEL, midleft=_row_rect(row).midleft)

    def read(
        self, session: SessionCore, now_ms: float, corrections: int | None, delay_ms: float | None
    ) -> None:
        totals, seconds = (corrections or 0, *session.traffic), (now_ms - self.read_ms) / 1000
        corrected, down, up = (
            (total - before) / seconds for total, before in zip(totals, self._totals, strict=True)
        )
        self.read_ms, self._totals, sync = now_ms, totals, session.sync
        readings: dict[str, Reading] = dict.fromkeys(ROWS, ("-", 0.0))
        readings["down / up"] = (f"{down / 1000:.1f} / {up / 1000:.1f} kB/s", down + up)
        readings["sockets"] = (str(session.connections), session.connections)
        if session.synced:
            offset = f"{_shortened(sync.offset_ms)} ± {sync.error_bound_ms:.1f} ms"
            readings["offset"] = (offset, sync.offset_ms)
            readings["rtt"] = (f"{session.ping_ms:.0f}, best {sync.rtt_ms:.1f} ms", session.ping_ms)
            readings["jitter"] = (f"{sync.jitter_ms:.1f} ms", sync.jitter_ms)
            readings["drift"] = (f"{sync.drift_ppm:+.1f} ppm", sync.drift_ppm)
        if delay_ms is not None:
            readings["delay"] = (f"{delay_ms:.0f} ms", delay_ms)
        if corrections is not None:
            last = session.replica.correction_distance if session.replica else 0
            text = f"{corrections}, last by {last:.3g}" if last else str(corrections)
            readings["corrections"] = (text, corrected * (last or 1))
        for name, (text, value) in readings.items():
            self._stale[name] = text
            if text != "-":
                self._history[name].append(value)
        self._show_status(session)

    def repaint_some(self) -> None:
        """One row a frame, so that no frame pays for them all."""
        if not self._stale:
            return
        name = next(iter(self._stale))
        row = _row_rect(list(ROWS).index(name) + 1)
        well = pygame.Rect(row.right - GRAPH_WIDTH, row.top + 2, GRAPH_WIDTH, row.height - 4)
        self.panel.fill(PANEL, (row.left + 72, row.top, row.width - 72, row.height))
        self.panel.fill(WELL, well)
        self._write(self._stale.pop(name), VALUE, midright=(well.left - PADDING, row.centery))
        values = self._history[name]
        if len(values) > 1:
            low = min(values) if name == "offset" else min(0.0, *values)
            scale = (well.height - 3) / max(max(values) - low, 1.0)
            gap = GRAPH_WIDTH // POINTS
            left = well.right - 1 - gap * (len(values) - 1)
            points = [
                (left + gap * index, well.bottom - 2 - (value - low) * scale)
                for index, value in enumerate(values)
            ]
            pygame.draw.lines(self.panel, ROWS[name], False, points)

    def _show_status(self, session: SessionCore) -> None:
        if session.connected:
            status = f"connected as player {session.id}, {len(session.players)} in the room"
        else:
            state = "ended" if session.ended else "reconnecting" if session.synced else "connecting"
            cause = re.sub(r"^wss?://\S+ |\. .*", "", session.problem or "")  # no URL or advice
            status = textwrap.shorten(f"{state}: {cause}" if cause else state, 52, placeholder="…")
        if status != self._status:
            self._status = status
            self.panel.fill(PANEL, _row_rect(0))
            self._write(status, GOOD if session.connected else BAD, midleft=_row_rect(0).midleft)

    def _write(self, text: str, colour: tuple[int, int, int], **anchor: tuple[int, int]) -> None:
        image = _font().render(text, True, colour, PANEL)
        self.panel.blit(image, image.get_rect(**anchor))


def _row_rect(row: int) -> pygame.Rect:
    return pygame.Rect(PADDING, PADDING + row * ROW_HEIGHT, WIDTH - 2 * PADDING, ROW_HEIGHT)


def _shortened(offset_ms: float) -> str:
    """An offset from Unix time has 13 digits, and only the last few ever move."""
    text = f"{offset_ms:.1f}"
    return text if len(text) <= 8 else f"…{text[-5:]}"


def _font() -> pygame.font.Font:
    if not _fonts or not pygame.font.get_init():
        pygame.font.init()
        _fonts[:] = [pygame.font.Font(None, 18)]
        pygame.register_quit(_fonts.clear)  # using a font after `quit()` crashes
    return _fonts[0]


_fonts: list[pygame.font.Font] = []
_overlays: WeakKeyDictionary[SessionCore, _Overlay] = WeakKeyDictionary()
