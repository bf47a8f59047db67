"""The README's shared cursors, in Panda3D: `python cursors_3d.py localhost:8765`.

It joins the same room as the pygame program, and needs no pygame. Its own cursor goes round in a
circle on the shared clock.
"""

import math
import sys
from typing import Any

from direct.showbase.ShowBase import ShowBase
from panda3d.core import CardMaker, LVector3

from game_net import Interpolator
from game_net.engines.panda3d import attach


class Cursors(ShowBase):
    camera: Any  # Panda3D's own annotations say that these may be None
    loader: Any

    def __init__(self, url):
        super().__init__()
        self.disable_mouse()
        self.camera.set_pos(320, -1250, 700)
        self.camera.look_at(320, -240, 0)
        self.set_background_color(0.05, 0.06, 0.1, 1)
        floor = CardMaker("floor")
        floor.set_frame(0, 640, -480, 0)
        floor.set_color(0.2, 0.25, 0.4, 1)
        self.render.attach_new_node(floor.generate()).set_p(-90)

        self.me, self.others = self.make_box((1, 1, 1, 1)), {}
        self.session = attach(self, url)
        self.accept("net-message", self.hear)
        self.accept("net-left", self.forget)
        self.task_mgr.add(self.move)

    def make_box(self, colour):
        box = self.loader.load_model("models/box")
        box.set_texture_off(1)
        box.set_color(colour)
        box.set_scale(40)
        box.reparent_to(self.render)
        return box

    def hear(self, message):
        if message.sender not in self.others:
            self.others[message.sender] = self.make_box((1, 0.8, 0, 1)), Interpolator()
        x, y = message.data  # without pygame, a Vector2 arrives as a tuple
        _, track = self.others[message.sender]
        track.add(message.server_ms, LVector3(x, -y, 0), message.arrived_ms)

    def forget(self, left):
        if left.player in self.others:
            self.others.pop(left.player)[0].remove_node()

    def move(self, task):
        if self.session.connected:
            now_ms = self.session.server_now()
            x, y = 320 + 150 * math.cos(now_ms / 700), 240 + 150 * math.sin(now_ms / 700)
            self.me.set_pos(x, -y, 0)
            self.session.send((x, y), latest="cursor")
            for box, track in self.others.values():
                box.set_pos(track.sample(now_ms))
        return task.cont


if __name__ == "__main__":
    Cursors(sys.argv[1] if sys.argv[1:] else "localhost:8765").run()
