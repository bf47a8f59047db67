import os
import signal
from pathlib import Path

from hypothesis import HealthCheck, settings

os.environ.setdefault("SDL_VIDEODRIVER", "dummy")
os.environ.setdefault("SDL_AUDIODRIVER", "dummy")
os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
os.environ["PYTHONPATH"] = str(Path(__file__).parent.parent)  # for the processes that tests start

# A shell's background job ignores Ctrl-C, and would pass that on to those processes.
signal.signal(signal.SIGINT, signal.default_int_handler)

# Seeded and untimed, so that a busy machine gives the same verdict as an idle one.
settings.register_profile(
    "steady",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("steady")
