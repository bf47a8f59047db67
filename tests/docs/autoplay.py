"""`python autoplay.py PORT PROGRAM [ARGUMENTS]` runs a pygame program, holding the right arrow.

The program's port 8765 becomes PORT. For each line on standard input it saves the next frame under
that name and says so, or types what follows "type ". At the end of the input the window is closed.
"""

import collections
import queue
import sys
import threading
from pathlib import Path

import pygame

_, port, *sys.argv = sys.argv
requests = queue.SimpleQueue()


def listen():
    for line in sys.stdin:
        requests.put(line.strip())
    requests.put(None)


def flip():
    if requests.empty():
        return
    name = requests.get()
    if name and name.startswith("type "):
        pygame.event.post(pygame.event.Event(pygame.TEXTINPUT, text=name.removeprefix("type ")))
        pygame.event.post(pygame.event.Event(pygame.KEYDOWN, key=pygame.K_RETURN))
    elif name:
        pygame.image.save(pygame.display.get_surface(), name)
        print("saved")
    else:
        pygame.event.post(pygame.event.Event(pygame.QUIT))


pygame.display.flip = flip
pygame.mouse.get_pos = lambda: (200, 150)
pygame.key.get_pressed = lambda: collections.defaultdict(bool, {pygame.K_RIGHT: True})
threading.Thread(target=listen, daemon=True).start()
exec(compile(Path(sys.argv[0]).read_text().replace("8765", port), sys.argv[0], "exec"))
