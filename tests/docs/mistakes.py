# pyright: reportUnnecessaryTypeIgnoreComment=true
"""Not run. Each type checker must find each mistake, or it complains that the comment is unused."""

from dots import Dots, Keys

from game_net import Session


def play(session_url: str) -> None:
    session = Session(session_url, game=Dots)
    scene = session.play(Keys())
    print(scene.me.score)  # type: ignore
    print(scene.players[1].nonsense)  # type: ignore
    session.play("not the game's input")  # type: ignore
