"""Session events through `pygame.event.get()`."""

from weakref import WeakKeyDictionary

import pygame

from game_net.client.core import SessionCore
from game_net.client.events import Event

# The far end of the range, since `custom_type()` counts up and starts again after `quit()`.
NET_EVENT = pygame.NUMEVENTS - 1
"""The type of a pygame event whose `.event` is one of the session's."""

_unposted: WeakKeyDictionary[SessionCore, list[Event]] = WeakKeyDictionary()


def post_events(session: SessionCore) -> None:
    """Call once a frame in place of `session.update()`. What does not fit waits for the next."""
    if not pygame.display.get_init():
        raise RuntimeError("pygame has no event queue yet: call pygame.init() first")
    if pygame.event.get_blocked(NET_EVENT):
        raise RuntimeError("NET_EVENT is blocked: pass it to pygame.event.set_allowed()")
    new_events = session.update()  # first, since a timer in it may raise
    events = _unposted.pop(session, []) + new_events
    for index, event in enumerate(events):
        try:
            pygame.event.post(pygame.event.Event(NET_EVENT, event=event))
        except pygame.error:  # the queue is full
            _unposted[session] = events[index:]
            return
