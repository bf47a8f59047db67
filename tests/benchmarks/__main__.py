"""`python -m tests.benchmarks [NAME ...]` runs the benchmarks, one after another."""

import importlib
import platform
import sys

NAMES = [
    "client_cost",
    "server_cost",
    "worlds",
    "netcode",
    "touching",
    "lobbies",
    "lossy",
    "browser",
    "clock_accuracy",
    "clock_ablation",
    "clock_live",
    "hosting",
    "soak",
]

chosen, sys.argv[1:] = sys.argv[1:] or NAMES, []
if not set(chosen) <= set(NAMES):
    sys.exit(f"choose from: {' '.join(NAMES)}")
print(f"Python {platform.python_version()} on {platform.system()} {platform.machine()}")
for name in chosen:
    importlib.import_module(f"tests.benchmarks.{name}").main()
