"""A game as a web page: `site.py` makes the page, and `runner.py` runs the game inside it."""
