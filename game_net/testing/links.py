"""Network links, good and bad."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Link:
    """One direction of a link; the other behaves alike, with luck of its own.

    Each packet takes `delay_ms`, plus queueing that averages `jitter_ms`. With chance `spikes` it
    waits about `spike_ms` more, as on a radio. With chance `loss` it has to be sent again, and
    everything behind it on that connection waits.
    `kb_per_s` makes it narrow: what does not fit queues.
    """

    delay_ms: float = 0.0
    jitter_ms: float = 0.0
    loss: float = 0.0
    spikes: float = 0.0
    spike_ms: float = 0.0
    kb_per_s: float | None = None

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            top = 1 if name in ("loss", "spikes") else math.inf
            if name != "kb_per_s" and not 0 <= value < top:
                raise ValueError(f"{name} must be at least 0 and below {top}, not {value!r}")
        if not (self.kb_per_s is None or self.kb_per_s > 0):
            raise ValueError(f"kb_per_s must be above 0, not {self.kb_per_s!r}")


PRESETS = {
    "lan": Link(0.3, 0.15),
    "cable": Link(12, 2),
    "wifi": Link(10, 4, loss=0.001, spikes=0.02, spike_ms=40),
    "mobile": Link(30, 12, loss=0.005, spikes=0.02, spike_ms=80),
    "awful": Link(100, 25, loss=0.02, spikes=0.02, spike_ms=100),
}


def link_named(link: Link | str) -> Link:
    if isinstance(link, Link):
        return link
    if (name := str(link).strip().lower().replace("-", "")) not in PRESETS:
        raise ValueError(f"there is no link called {link!r}: choose from {', '.join(PRESETS)}")
    return PRESETS[name]
