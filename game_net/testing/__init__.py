"""Try a game on bad links, on a fake clock, and check that its step is deterministic."""

from game_net.testing.determinism import NondeterminismError, check_determinism
from game_net.testing.links import PRESETS, Link
from game_net.testing.proxy import LagProxy
from game_net.testing.stepper import Stepper

__all__ = ["PRESETS", "LagProxy", "Link", "NondeterminismError", "Stepper", "check_determinism"]
