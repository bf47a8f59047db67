"""Steps of floats in two bytes each, or four, whatever their unit."""

import math
import struct
from collections.abc import Sequence

HALF, SINGLE = "e", "f"  # as `struct` calls them
LARGEST = 2.0**52  # past this a float has no fraction to round; NaN is never under it
_HALF_POWER = 15  # steps are scaled by a power of two to lie just under 2 to this


def pack_steps(steps: Sequence[float], reach: float, size: str = HALF) -> bytes:
    """The power of two that they are scaled by, then the steps. None is longer than `reach`."""
    power = 0 if 1 <= reach < 2**_HALF_POWER else min(127, _HALF_POWER - math.frexp(reach)[1])
    scale = 2.0**power
    scaled = [step * scale for step in steps] if power else steps
    return struct.pack(f"<b{len(steps)}{size}", power, *scaled)


def unpack_steps(packed: bytes, count: int, size: str = HALF) -> Sequence[float]:
    power, *steps = struct.unpack(f"<b{count}{size}", packed)
    scale = 2.0**-power
    return [step * scale for step in steps] if power else steps
