"""The server: rooms with no I/O, and their WebSocket transport."""
