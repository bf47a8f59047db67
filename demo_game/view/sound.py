"""Sound effects, and music that is in time on every machine."""

import pygame

from demo_game.files import ASSETS
from demo_game.keyboard import Switches
from demo_game.rules import BEAT_MS
from game_net import Session

BAR_MS = 4 * BEAT_MS
BARS = 2
TOO_LATE_MS = 100  # silence is better than a bar out of time


class Speaker:
    """It stays silent on a machine with no audio device."""

    def __init__(self, session: Session, switches: Switches) -> None:
        self._session, self._switches = session, switches
        self._sounds: dict[str, pygame.mixer.Sound] = {}
        try:
            pygame.mixer.init()
        except (pygame.error, NotImplementedError):
            return
        pygame.mixer.set_num_channels(24)
        self._sounds = {path.stem: pygame.mixer.Sound(path) for path in ASSETS.glob("*.wav")}
        self._cue_next_bar()

    def play(self, name: str, volume: float = 1.0) -> None:
        sound = self._sounds.get(name)
        if sound and self._switches.sound and (channel := sound.play()):
            channel.set_volume(volume)

    def _cue_next_bar(self) -> None:
        bar = int(self._session.server_now() // BAR_MS) + 1

        def play_bar(late_ms: float) -> None:
            if late_ms < TOO_LATE_MS:
                self.play(f"bar{bar % BARS}", 0.5)
            self._cue_next_bar()

        self._session.at(bar * BAR_MS, play_bar)
