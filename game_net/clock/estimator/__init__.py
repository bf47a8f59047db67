"""How `ClockSync` finds the offset. Its own module explains how the parts fit."""
