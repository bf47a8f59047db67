"""Neon Ball: two teams and a ball, on `RollbackGame`. `python -m demo_game --game ball`."""
