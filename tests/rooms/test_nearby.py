"""Hosts that find each other. They run in network namespaces, so nothing reaches a real network."""

import shutil
import subprocess
import sys

import pytest

from game_net import RoomList, Server, Session, SteadyClock, list_rooms
from tests.tables import Race, Table
from tests.waiting import PATIENCE_S, ROOT, until


def can_make_networks():
    if not (shutil.which("unshare") and shutil.which("ip")):
        return False
    command = "unshare -rn ip link add near type veth peer name far"
    return subprocess.run(command.split(), capture_output=True).returncode == 0


def set_up(device, address):
    for command in (
        "link set lo up",
        f"address add {address}/24 dev {device}",
        f"link set {device} up",
        f"route add default dev {device}",
    ):
        subprocess.run(["ip", *command.split()], check=True)


def as_host():
    print(flush=True)
    input()
    set_up("far", "10.9.0.2")
    with (
        Server("0.0.0.0", game=Table, announce="Zoë's table") as server,
        Server("10.9.0.2", game=Table, announce="Private", token="pass"),
        Server("0.0.0.0", game=Race, announce="Another game"),
        Server("0.0.0.0", game=Table),
        Session(f"127.0.0.1:{server.port}/poker", SteadyClock(), game=Table),
    ):
        assert server.url.startswith("ws://10.9.0.2:")
        input()


def as_friend():
    command = ["unshare", "-n", sys.executable, __file__, "as_host"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as host:
        host.stdout.readline()
        subprocess.run(f"ip link add near type veth peer far netns {host.pid}".split(), check=True)
        set_up("near", "10.9.0.1")
        with RoomList(game=Table, token="not for strangers") as found:
            host.stdin.write(b"\n")
            host.stdin.flush()
            until(lambda: [room.name for room in found.rooms] == ["", "poker"], found)
            private, table = found.rooms
            assert (private.host, private.needs_token) == ("Private", True)
            assert (table.host, table.players, table.needs_token) == ("Zoë's table", 1, False)
            with Session(table.url, SteadyClock(), game=Table, create=False) as session:
                session.wait_synced(PATIENCE_S)
                assert session.players == [1, 2]
            until(lambda: len(list_rooms()) == 3)
            host.communicate(b"\n")
            until(lambda: not found.rooms)


@pytest.mark.skipif(not can_make_networks(), reason="needs Linux's network namespaces")
def test_two_machines_find_each_other_with_no_address_typed():
    command = ["unshare", "-rn", sys.executable, __file__, "as_friend"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=3 * PATIENCE_S)
    assert (done.returncode, done.stderr) == (0, "")


def test_a_server_that_nobody_could_join_is_not_announced():
    with pytest.raises(ValueError, match=r'use host="0\.0\.0\.0"'):
        Server(announce="Ann's game")


if __name__ == "__main__":
    globals()[sys.argv[1]]()
