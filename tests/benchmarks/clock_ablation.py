"""What each part of the estimator is worth: the error with it and without, where it matters."""

import statistics
from dataclasses import replace
from unittest.mock import patch

from game_net import ClockSync
from game_net.clock.estimator import curve, edges
from tests.benchmarks.clock_links import WORLDS
from tests.benchmarks.report import percentile, table

SECONDS = 600
SHIFTS = {  # of the local clock on broadband, so many ms after a quarter of the run
    "small step": lambda since_ms: 4.0 * (since_ms > 0),
    "slewed": lambda since_ms: 200e-6 * since_ms,
}


def off(name, value):
    return lambda: patch(f"game_net.clock.estimator.{name}", value)


PARTS = {
    "Averages": ("bell-shaped", off("tracker.fit_averages", lambda *_: None)),
    "The shape of the jitter": ("slotted radio", off("jitter.Jitter.symmetry", 0.5)),
    "Mismatch of the directions": ("many queues", off("averages.CHANCE_MISMATCH", 1e9)),
    "The usual round trip": ("slotted radio", off("jitter.USUAL_WIDTHS", 1e9)),
    "Paths": ("changing route", off("history.find_change", lambda _: 0)),
    "Dissent between paths": ("shared uplink", off("edges.DISSENT", 1e12)),
    "Staleness of a path": ("small step", off("edges.STALENESS", 0)),
    "Noticing a new rate": ("slewed", off("history.slip_at", lambda *_: 0)),
    "Several kinds of clock": ("no drift", off("curve.CLOCK_PAIRS", curve.CLOCK_PAIRS[1:2])),
    "A limit to the window": ("ethernet", off("tracker._window_ms", lambda _: 1e9)),
    "Measured softness": ("bad crystal", off("edges._softness", lambda _: edges.USUAL_SOFTNESS)),
}


def error_ms(link, seeds):
    """The 95th percentile in the second half of a run, as the mean of several runs."""
    world, shift_at = WORLDS.get(link, WORLDS["broadband"]), SHIFTS.get(link, lambda _: 0)
    scores = []
    for seed in range(seeds):
        sync, errors = ClockSync(lambda: 0.0), []
        for sample in world.samples(seed, SECONDS):
            shift = shift_at(max(0, sample.t0 - SECONDS * 250))
            sync.add_sample(replace(sample, t0=sample.t0 + shift, t3=sample.t3 + shift))
            errors.append(abs(sync.server_time(sample.t3 + shift) - world.server_time(sample.t3)))
        scores.append(percentile(errors[len(errors) // 2 :], 95))
    return statistics.mean(scores)


def main():
    def row(name):
        link, switch_off = PARTS[name]
        with_it = error_ms(link, seeds=15)
        with switch_off():
            return name, link, f"{with_it:.3f}", f"{error_ms(link, seeds=15):.3f}"

    table("Without each part", ["Part", "Link", "With it, ms", "Without, ms"], map(row, PARTS))
