"""A song that starts everywhere at once. Run it to host, or give it a URL to join.

The host announces the start as a `latest=` message, which late joiners get too. For them the start
is in the past, so `at` fires at once, and `late_ms` is how far to seek.
"""

import math
import sys
from array import array

import pygame

from game_net import Message, Server, Session

RATE, BEAT_MS = 22050, 400
NOTES = [0, 4, 7, 12, 9, 5, 7, 2]
SONG = array(
    "h",
    (
        round(
            6000 * math.exp(-8 * i / RATE) * math.sin(math.tau * 330 * 2 ** (note / 12) * i / RATE)
        )
        for note in NOTES
        for i in range(RATE * BEAT_MS // 1000)
    ),
)


def play(late_ms):
    # With a file, this is pygame.mixer.music.play(start=late_ms / 1000).
    skip = round(late_ms * RATE / 1000) % len(SONG)
    pygame.mixer.Sound(buffer=SONG[skip:] + SONG[:skip]).play(loops=-1)
    print(f"playing from {late_ms:.0f} ms")


def main():
    url = sys.argv[1] if sys.argv[1:] else Server(port=8765).start().url
    pygame.mixer.init(RATE, size=-16, channels=1, allowedchanges=0)
    screen, frames = pygame.display.set_mode((400, 300)), pygame.time.Clock()
    start_ms, announced = None, False
    with Session(url) as session:
        while not any(event.type == pygame.QUIT for event in pygame.event.get()):
            heard = [event.data for event in session.update() if isinstance(event, Message)]
            is_host = session.connected and session.host == session.id
            if start_ms is None and (heard or is_host):
                start_ms = heard[0] if heard else session.server_now() + 500
                session.at(start_ms, play)
            if is_host and not announced:  # a kept message goes when its sender does
                session.send(start_ms, latest="start")
                announced = True

            screen.fill("black")
            if start_ms is not None and (beat := (session.server_now() - start_ms) / BEAT_MS) >= 0:
                height = 240 - 15 * NOTES[int(beat) % len(NOTES)]
                pygame.draw.circle(screen, "orchid", (200, height), 50 - 30 * (beat % 1))
            pygame.display.flip()
            frames.tick(60)


if __name__ == "__main__":
    main()
