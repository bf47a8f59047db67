"""A platformer with its own JSON server, which echoes no ack. Run it to host, or give it a URL.

It uses no `Session`: only the pinger and the two helpers.
"""

import contextlib
import json
import queue
import sys
import threading
import time

import pygame
from websockets import ConnectionClosed
from websockets.sync.client import connect
from websockets.sync.server import serve

from game_net import ClockSync, FixedStep, Interpolator, LocalClock, Pinger, Reconciler

PLATFORMS = [pygame.Rect(0, 380, 640, 20), pygame.Rect(220, 290, 200, 16)]


class Hero(pygame.sprite.Sprite):
    def __init__(self, x=60, y=340, fall=0):
        super().__init__()
        self.image = pygame.Surface((24, 40))
        self.image.fill("tomato")
        self.rect, self.fall = self.image.get_rect(topleft=(x, y)), fall


def step(hero, keys, dt):
    hero.rect.x = min(max(hero.rect.x + 4 * keys["dx"], 0), 616)
    feet, hero.fall = hero.rect.bottom, hero.fall + 1
    hero.rect.y += hero.fall
    for platform in PLATFORMS:
        if hero.rect.colliderect(platform) and feet <= platform.top:
            hero.rect.bottom, hero.fall = platform.top, -16 if keys["jump"] else 0
    return hero


def start_server(port):
    heroes = {}

    def handle(socket):
        me = str(socket.id)
        heroes[me], told_ms = Hero(), 0.0
        with contextlib.suppress(ConnectionClosed):
            for message in map(json.loads, socket):
                now_ms = time.perf_counter() * 1000
                if "ping" in message:  # all that clock sync asks of a server
                    socket.send(json.dumps({"pong": message["ping"], "time": now_ms}))
                else:
                    step(heroes[me], message, 1 / 60)
                if now_ms - told_ms > 45:
                    states = {key: [*h.rect.topleft, h.fall] for key, h in heroes.copy().items()}
                    socket.send(
                        json.dumps({"time": now_ms, "me": states.pop(me), "others": states})
                    )
                    told_ms = now_ms
        del heroes[me]

    threading.Thread(target=serve(handle, "127.0.0.1", port).serve_forever, daemon=True).start()
    return f"ws://127.0.0.1:{port}"


def main(socket):
    screen, frames, clock = pygame.display.set_mode((640, 400)), pygame.time.Clock(), LocalClock()
    sync, pace, inbox = ClockSync(clock.now), FixedStep(), queue.SimpleQueue[tuple]()
    pinger, me, others = Pinger(sync), Reconciler(step, Hero(), sync), Interpolator()

    def listen():  # on a thread, since a stamp taken once a frame would be several ms late
        with contextlib.suppress(ConnectionClosed):
            for text in socket:
                inbox.put((clock.now(), json.loads(text)))

    threading.Thread(target=listen, daemon=True).start()
    while not any(event.type == pygame.QUIT for event in pygame.event.get()):
        if ping := pinger.poll():
            socket.send(json.dumps({"ping": ping}))
        while not inbox.empty():
            arrived_ms, message = inbox.get()
            if "pong" in message:
                pinger.pong(message["pong"], message["time"], arrived_ms=arrived_ms)
            elif sync.count:
                me.reconcile(Hero(*message["me"]), message["time"])
                heroes = {key: Hero(*state) for key, state in message["others"].items()}
                others.add(message["time"], heroes, sync.server_time(arrived_ms))

        held = pygame.key.get_pressed()
        keys = {"dx": held[pygame.K_RIGHT] - held[pygame.K_LEFT], "jump": held[pygame.K_UP]}
        for _ in range(pace.steps(clock.now())):
            me.predict(keys, clock.now())
            socket.send(json.dumps(keys))

        screen.fill("skyblue")
        for platform in PLATFORMS:
            screen.fill("darkgreen", platform)
        remote = others.sample(sync.server_time(clock.now())) or {}
        for hero in [*remote.values(), me.smoothed(clock.now())]:
            screen.blit(hero.image, hero.rect)
        pygame.display.flip()
        frames.tick(60)


if __name__ == "__main__":
    with connect(sys.argv[1] if sys.argv[1:] else start_server(8765), proxy=None) as socket:
        main(socket)
