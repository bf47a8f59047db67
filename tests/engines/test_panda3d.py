import pytest

from game_net import Blend
from game_net.state.encoding import PLAIN

core = pytest.importorskip("panda3d.core")


def turned(heading):
    rotation = core.LQuaternion()
    rotation.set_hpr((heading, 0, 0))
    return rotation


def test_vectors_and_quaternions_blend_the_short_way_round():
    start = {"pos": core.LVector3(0, 0, 0), "turn": turned(350), "hpr": core.LVecBase3(359, 0, 0)}
    end = {"pos": core.LVector3(4, 8, 0), "turn": turned(70), "hpr": core.LVecBase3(3, 0, 0)}
    mixed = Blend().mix(start, start, end, 0.75)
    assert (mixed["pos"], mixed["hpr"]) == (core.LVector3(3, 6, 0), core.LVecBase3(2, 0, 0))
    assert mixed["turn"].get_hpr()[0] == pytest.approx(50, abs=0.001)


def test_they_can_be_sent():
    values = [core.LPoint3(1, 2, 3), turned(30)]
    arrived = PLAIN.unpack(PLAIN.pack(values))
    assert (arrived, list(map(type, arrived))) == (values, list(map(type, values)))
