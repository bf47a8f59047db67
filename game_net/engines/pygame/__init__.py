"""Extras for pygame: a network overlay, and session events in pygame's own queue."""

from game_net.engines.pygame.events import NET_EVENT, post_events
from game_net.engines.pygame.overlay import draw_overlay

__all__ = ["NET_EVENT", "draw_overlay", "post_events"]
