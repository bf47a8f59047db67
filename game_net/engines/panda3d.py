"""A session inside Panda3D's task manager."""

import re
from typing import Any

from game_net.clock.steady import SteadyClock
from game_net.session import Session

TASK_SORT = -40  # after Panda3D reads the input devices, and before the game's own tasks


def attach(base: Any, url: str, **options: Any) -> Session:
    """Open a `Session` that `base`, a ShowBase, updates every frame. `options` are the session's.

    Each event goes through the messenger under its class's name: accept "net-message",
    "net-joined", "net-clock-jump" and so on, with a function that takes the event.
    """
    # Panda3D's own real time follows the wall clock, and jumps when ShowBase is built.
    session = Session(url, **{"clock": SteadyClock(), **options})

    def update(task: Any) -> Any:
        was_over = session.ended  # read first: its last events are then in this update
        for event in session.update():
            name = re.sub("(?=[A-Z])", "-", type(event).__name__).lower()
            base.messenger.send(f"net{name}", [event])
        return task.done if was_over else task.cont

    base.taskMgr.add(update, "game-net", sort=TASK_SORT, uponDeath=lambda _: session.close())
    return session
