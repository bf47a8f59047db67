"""Neon Arena, the demo of game_net. Run it with `python -m demo_game`."""
