"""The class that a game extends, and its checked schema."""
