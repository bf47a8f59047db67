"""Everything that the player sees and hears. Nothing in here changes the game."""

from demo_game.view.window import WINDOW, View

__all__ = ["WINDOW", "View"]
