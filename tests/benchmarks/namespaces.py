"""Two processes whose only network is a modelled link, so that the kernel's own TCP runs over it.

Each has a namespace with one tun device. This process holds both, and carries their packets.
"""

import asyncio
import fcntl
import json
import os
import socket
import struct
import subprocess
import sys
from random import Random

from game_net.testing.tcp import HEADER_BYTES, Direction

SERVER, CLIENT = "10.1.0.1", "10.1.0.2"
SET_INTERFACE, TUN_WITHOUT_HEADERS = 0x400454CA, 0x1001
QUEUE_MS = 250  # a narrow link drops what would wait longer


class Radio(Direction):
    """With `fade_ms`, about every 2 s it loses everything for that long on average."""

    def __init__(self, link, fade_ms, now, seed):
        super().__init__(lambda: link, now, None, Random(seed))
        self.bytes, self._fade_ms, self._fade = 0, fade_ms, (0, now())

    def arrival_ms(self, size):
        self.bytes, now_ms = self.bytes + size, self.now()
        while self._fade_ms and self._fade[1] < now_ms:
            begins_ms = self._fade[1] + self._rng.expovariate(1 / 2000)
            self._fade = begins_ms, begins_ms + self._rng.expovariate(1 / self._fade_ms)
        is_fading = self._fade_ms and self._fade[0] <= now_ms
        if is_fading or self._busy_until_ms > now_ms + QUEUE_MS:
            return None
        return super().arrival_ms(size - HEADER_BYTES)


def plug_in(address, other, parent):
    """In the new namespace: make its device, and hand that over."""
    device = os.open("/dev/net/tun", os.O_RDWR)
    fcntl.ioctl(device, SET_INTERFACE, struct.pack("16sH", b"link", TUN_WITHOUT_HEADERS))
    subprocess.run(f"ip address add {address} peer {other} dev link".split(), check=True)
    subprocess.run(["ip", "link", "set", "dev", "link", "up"], check=True)
    socket.send_fds(socket.socket(fileno=int(parent)), [b"."], [device])


async def run_pair(module, arguments, link, fade_ms=0, seed=0):
    """Runs `module server ...` and `module client ...`. Returns their JSON and the bytes sent."""
    loop, processes, devices = asyncio.get_running_loop(), [], []
    for role in ("server", "client"):
        ours, theirs = socket.socketpair()
        command = [
            "unshare",
            "-rn",
            sys.executable,
            "-m",
            module,
            role,
            theirs.fileno(),
            *arguments,
        ]
        options = {"stdout": subprocess.PIPE, "pass_fds": [theirs.fileno()]}
        processes.append(await asyncio.create_subprocess_exec(*map(str, command), **options))
        theirs.close()
        devices += (await asyncio.to_thread(socket.recv_fds, ours, 1, 1))[1]

    def carry(source, target, radio):
        packet = os.read(source, 65536)
        if arrival_ms := radio.arrival_ms(len(packet)):
            # A hair for each byte so far keeps packets that arrive together in order.
            loop.call_at(arrival_ms / 1000 + radio.bytes * 1e-10, os.write, target, packet)

    radios = [Radio(link, fade_ms, lambda: loop.time() * 1000, 2 * seed + way) for way in (0, 1)]
    for source, target, radio in zip(devices, reversed(devices), radios, strict=True):
        loop.add_reader(source, carry, source, target, radio)
    outputs = [json.loads((await process.communicate())[0]) for process in processes]
    for device in devices:
        loop.remove_reader(device)
    return *outputs, sum(radio.bytes for radio in radios)
