"""How close ClockSync comes to the truth beside published estimators, and what it costs."""

import argparse
import pickle
import statistics
import time
import timeit
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from game_net.clock.sample import ClockSample
from game_net.clock.sync import ClockSync
from tests.benchmarks import clock_peers
from tests.benchmarks.clock_links import WORLDS, World
from tests.benchmarks.clock_peers import PEERS, Estimator

RUN_S = 600
SETTLED_MS = 5000
ESTIMATORS = {**PEERS, "game_net": clock_peers.game_net}


def errors(
    estimator: Estimator, world: World, samples: list[ClockSample]
) -> list[tuple[float, float]]:
    """Local times, and how far out the estimator was at each."""
    answers = zip(samples[1:], estimator(samples), strict=True)
    return [(s.t3, abs(answer - world.server_time(s.t3))) for s, answer in answers]


def p95(values: Iterable[float]) -> float:
    return statistics.quantiles(values, n=20)[-1]


def report_accuracy(seeds: range) -> None:
    print("p95 error in ms after the first 5 s, median over seeds\n")
    print_row("Link", *ESTIMATORS, "Gain")
    print_row(*["---"] * (len(ESTIMATORS) + 2))
    gains = []
    for name, world in WORLDS.items():
        runs = [world.samples(seed, RUN_S) for seed in seeds]
        scores = [
            statistics.median(
                p95(ms for at, ms in errors(estimator, world, run) if at >= SETTLED_MS)
                for run in runs
            )
            for estimator in ESTIMATORS.values()
        ]
        gains.append(min(scores[:-1]) / scores[-1])
        print_row(name, *(f"{score:.3f}" for score in scores), f"{gains[-1]:.1f}x")
    print(f"\nGain over each link's best peer: {statistics.geometric_mean(gains):.1f}x")


def report_start() -> None:
    world = WORLDS["broadband"]
    for seconds in (0, 0.5, 1.5, 5):
        misses = []
        for seed in range(200):
            sync = ClockSync(lambda: 0.0)
            for sample in world.samples(seed, seconds):
                sync.add_sample(sample)
            misses.append(abs(sync.server_time(sample.t3) - world.server_time(sample.t3)))
        median = statistics.median(misses)
        print(f"pings sent by {seconds} s: median error {median:.2f} ms, p95 {p95(misses):.2f} ms")


def report_cost() -> None:
    """A simulated day at 20 samples a second. Processor time, so a busy machine matters less."""
    world = WORLDS["wireless"]
    sync, pings = ClockSync(time.perf_counter), world.pings(seed=0, gap_ms=50)
    for hour in range(1, 25):
        samples = list(islice(pings, 20 * 3600))
        started = time.process_time()
        for sample in samples:
            sync.add_sample(sample)
        add_us = (time.process_time() - started) / len(samples) * 1e6
        if hour in (1, 6, 12, 24):
            timer = timeit.Timer("sync.server_time(1e6)", globals={"sync": sync})
            read_us = min(timer.repeat(5, 100_000)) * 10
            miss = abs(sync.server_time(sample.t3) - world.server_time(sample.t3))
            print(
                f"hour {hour}: add_sample {add_us:.0f} µs, server_time {read_us:.2f} µs, "
                f"state {len(pickle.dumps(sync)) / 1000:.1f} kB, error {miss:.3f} ms",
                flush=True,
            )


def plot(path: Path, seed: int) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(11, 7), layout="constrained")
    names = ("broadband", "wireless", "shared uplink", "bell-shaped")
    for axes, name in zip(figure.subplots(2, 2, sharey=True).flat, names, strict=True):
        world = WORLDS[name]
        samples = world.samples(seed, RUN_S)
        for label, estimator in ESTIMATORS.items():
            misses = errors(estimator, world, samples)
            ends = range(10, RUN_S + 1, 10)
            worst = [max(ms for at, ms in misses if 0 <= end - at / 1000 < 10) for end in ends]
            style = {"color": "black", "linewidth": 2.2} if label == "game_net" else {"alpha": 0.8}
            axes.semilogy(ends, worst, label=label, **style)
        axes.set(title=name, xlabel="seconds", ylabel="worst error in 10 s (ms)")
        axes.grid(alpha=0.3)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=4)
    figure.savefig(path, dpi=90)


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", choices=["accuracy", "start", "cost"], help="default: all")
    parser.add_argument("--seeds", type=int, default=15, help="runs on each link")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--plot", type=Path, help="only draw error over time (needs matplotlib)")
    args = parser.parse_args()
    if args.plot:
        clock_peers.install()
        plot(args.plot, args.first_seed)
        return
    if args.part in (None, "accuracy"):
        clock_peers.install()
        report_accuracy(range(args.first_seed, args.first_seed + args.seeds))
    if args.part in (None, "start"):
        report_start()
    if args.part in (None, "cost"):
        report_cost()


if __name__ == "__main__":
    main()
