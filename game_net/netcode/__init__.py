"""Prediction, interpolation and the fixed step. No I/O and no engine."""
