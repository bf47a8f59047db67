"""The client: a state machine with no I/O, and its WebSocket transport."""
