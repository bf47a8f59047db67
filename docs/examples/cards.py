"""A card game: follow the suit or the rank, and be first to empty your hand.

`python cards.py Ann` hosts, and `python cards.py Bob localhost:8765` joins. Click a card to play
it. Type to chat, or give one of /ready, /draw and /kick NAME. Quitting saves the game.
"""

import json
import random
import secrets
import sys
from dataclasses import dataclass, field
from pathlib import Path

import pygame

from game_net import CommandRefused, Game, GameEvent, Private, Refused, Server, Session

DECK = [rank + suit for suit in "SHDC" for rank in "A23456789TJQK"]


@dataclass
class Seat:
    count: int = 0
    status: str = "not ready"
    is_away: bool = False
    hand: Private[list[str]] = field(default_factory=list)


@dataclass
class Ready:
    pass


@dataclass
class Play:
    card: str | None  # None draws one instead


@dataclass
class Say:
    text: str


@dataclass
class Kick:
    name: str


class Cards(Game[Seat]):
    states, commands = (Seat,), (Ready, Play, Say, Kick)
    listed = True

    def __init__(self):
        self.file = Path(self.options["save"])
        saved = json.loads(self.file.read_text()) if self.file.exists() else {}
        self.hands = saved.get("hands", {})  # by identity, with whoever is to play first
        self.pile = saved.get("pile", [])  # drawn from the front, and played onto the back

    def room_closed(self):
        self.file.write_text(json.dumps({"hands": self.hands, "pile": self.pile}))

    def join(self, player):
        if self.hands and self.identity_of(player) not in self.hands:
            raise Refused("a game is in progress")
        if len(self.players) == 6:
            raise Refused("the table is full")
        self.players[player] = Seat()
        self.show_table()
        return self.players[player]

    def went_away(self, player):
        self.players[player].is_away = True

    def came_back(self, player):
        self.players[player].is_away = False

    def command(self, player, command):
        match command:
            case Say(text) if text.isprintable() and len(text) <= 60:
                self.emit(f"{self.names[player]}: {text}")
            case Kick(name) if player == min(self.players):
                for other in [id for id in self.players if self.names[id] == name]:
                    self.pile[:0] = self.hands.pop(self.identity_of(other), [])
                    self.kick(other, f"{self.names[player]} said so")
            case Ready() if not self.hands:
                self.players[player].status = "ready"
                self.deal_if_all_are_ready()
            case Play(card) if next(iter(self.hands), None) == self.identity_of(player):
                self.take_turn(player, card)
            case _:
                raise Refused("you cannot do that now")
        self.show_table()

    def deal_if_all_are_ready(self):
        if len(self.players) > 1 and all(seat.status == "ready" for seat in self.players.values()):
            self.pile = random.sample(DECK, len(DECK))
            for player in self.players:
                self.hands[self.identity_of(player)] = [self.pile.pop() for _ in range(5)]

    def take_turn(self, player, card):
        identity = self.identity_of(player)
        hand, top = self.hands[identity], self.pile[-1]
        if card is None:
            hand += [self.pile.pop(0)] if len(self.pile) > 1 else []
        elif card in hand and (card[0] == top[0] or card[1] == top[1]):
            hand.remove(card)
            self.pile.append(card)
        else:
            raise Refused(f"that does not go on {top}")
        self.hands[identity] = self.hands.pop(identity)  # to the back of the queue
        if not hand:
            self.emit(f"{self.names[player]} wins!")
            self.hands = {}
            self.players.update({id: Seat() for id in self.players})

    def show_table(self):
        self.world["top"] = self.pile[-1] if self.hands else None
        for player, seat in self.players.items():
            if hand := self.hands.get(identity := self.identity_of(player)):
                seat.hand, seat.count = hand, len(hand)
                seat.status = "to play" if identity == next(iter(self.hands)) else "waiting"


def command_from(typed):
    match typed.split(maxsplit=1):
        case ["/ready"]:
            return Ready()
        case ["/draw"]:
            return Play(None)
        case ["/kick", name]:
            return Kick(name)
    return Say(typed)


def card_place(index):
    return pygame.Rect(20 + index % 13 * 46, 300 + index // 13 * 34, 42, 60)


def draw(screen, font, session, scene, lines):
    def draw_card(card, place):
        pygame.draw.rect(screen, "ivory", place, border_radius=5)
        ink = "red3" if card[1] in "HD" else "black"
        screen.blit(font.render(card, True, ink), place.move(7, 7))

    screen.fill("darkgreen")
    for row, (player, seat) in enumerate(scene.players.items()):
        text = f"{session.names[player]}: {seat.count}, {'away' if seat.is_away else seat.status}"
        screen.blit(font.render(text, True, "gold"), (20, 20 + 24 * row))
    for row, line in enumerate(lines):
        screen.blit(font.render(line, True, "white"), (290, 20 + 24 * row))
    if scene.world.get("top"):
        draw_card(scene.world["top"], pygame.Rect(110, 200, 42, 60))
    for index, card in enumerate(scene.me.hand if scene.me else []):
        draw_card(card, card_place(index))


def play(session):
    pygame.init()
    screen, frames = pygame.display.set_mode((640, 480)), pygame.time.Clock()
    font, log, typed = pygame.font.Font(None, 26), ["Type /ready to start"], ""
    while not pygame.event.peek(pygame.QUIT):
        for news in session.update():
            if isinstance(news, GameEvent):
                log.append(news.data)
            elif isinstance(news, CommandRefused):
                log.append(news.reason)
        scene = session.play()
        for event in pygame.event.get(exclude=pygame.QUIT):
            key = event.key if event.type == pygame.KEYDOWN else None
            if event.type == pygame.TEXTINPUT:
                typed = (typed + event.text)[:60]
            elif key == pygame.K_BACKSPACE:
                typed = typed[:-1]
            elif key == pygame.K_RETURN and not session.ended:
                session.command(command_from(typed))
                typed = ""
            elif event.type == pygame.MOUSEBUTTONDOWN and scene.me and not session.ended:
                hand = enumerate(scene.me.hand)
                if clicked := [card for at, card in hand if card_place(at).collidepoint(event.pos)]:
                    session.command(Play(clicked[-1]))
        draw(screen, font, session, scene, [*log[-9:], session.problem or f"> {typed}"])
        pygame.display.flip()
        frames.tick(30)


if __name__ == "__main__":
    name, *address = sys.argv[1:] or ["Host"]
    if not (secret := Path(f"{name}.secret")).exists():
        secret.write_text(secrets.token_hex())
    server = Server(port=8765, game=Cards, options={"save": "cards.json"})
    url, identity = address[0] if address else server.start().url, secret.read_text()
    with Session(url, name=name, game=Cards, identity=identity, create=not address) as session:
        play(session)
        server.close("the host has saved the game and left")
