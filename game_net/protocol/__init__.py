"""Typed messages, their encoding and their limits. No I/O. See docs/protocol.md."""
