"""The helpers that work alone: prediction, interpolation and the fixed step."""
