"""The server as a state machine, with no I/O and no lock."""
