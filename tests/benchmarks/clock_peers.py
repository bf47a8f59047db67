"""Published clock estimators, each fed the same samples as ours.

An estimator takes samples in the order of their replies. For each but the first, it gives the
server time at the moment of that reply, as it believed just before hearing it.
"""

import json
import runpy
import subprocess
import sys
from collections.abc import Callable
from dataclasses import astuple
from functools import partial
from itertools import pairwise
from pathlib import Path

from game_net.clock.sample import ClockSample
from game_net.clock.sync import ClockSync

Estimator = Callable[[list[ClockSample]], list[float]]

CACHE = Path.home() / ".cache" / "game-net" / "clock-peers"
SENDSPIN = "aiosendspin==11.0.0"
COLYSEUS, IRCAM, TIMESYNC = "@colyseus/sdk@0.18.4", "@ircam/sync@2.1.0", "timesync@1.0.11"

# Each driver is an async generator: it yields the peer's server time whenever `clock` has been
# set, and is resumed with a sample. Timers never fire alone; a driver runs them for each ping.
NODE_SCRIPT = """
import { createRequire } from 'node:module';
import { json } from 'node:stream/consumers';
const require = createRequire(process.cwd() + '/');
const samples = await json(process.stdin);
const timers = [];
let clock = 0;
performance.now = () => clock;
globalThis.setTimeout = (run) => timers.push(run);
globalThis.clearTimeout = () => {};
const idle = () => new Promise((done) => setImmediate(done));

async function* colyseus() {
  const { RoomClockImpl } = await import('./node_modules/@colyseus/sdk/build/RoomClock.mjs');
  const room = new RoomClockImpl();
  for (;;) {
    const [sent, got, replied, back] = yield () => room.serverNow();
    clock = back;
    room.sample(replied, back - sent - (replied - got));
  }
}

async function* ircam() {
  const options = { estimationMonotonicity: false };  // its estimate, without its slewing
  const client = new (require('@ircam/sync').SyncClient)(() => clock / 1000, options);
  const start = samples[0][1];  // its sums lose precision on Unix time
  let hear;
  client.start(() => {}, (listener) => (hear = listener), () => {});
  for (;;) {
    const [sent, got, replied, back] = yield () => start + 1000 * client.getSyncTime();
    clock = back;
    hear(client.pingId, ...[sent, got - start, replied - start].map((ms) => ms / 1000));
  }
}

async function* timesync() {
  const client = require('timesync').create({ peers: ['host'], interval: null, now: () => clock });
  let request;
  client.send = async (_peer, data) => void (request = data);
  for (;;) {
    const [sent, got, replied, back] = yield () => client.now();
    clock = sent;
    if (timers.length) timers.pop()();
    else client.sync();
    await idle();
    clock = back;
    client.receive({ ...request, result: got + (replied - got) / 2 });
    await idle();
  }
}

const driver = { colyseus, ircam, timesync }[process.argv[1]]();
await driver.next();
const answers = [];
for (let i = 1; i < samples.length; i++) {
  const { value: serverTime } = await driver.next(samples[i - 1]);
  clock = samples[i][3];
  answers.push(serverTime());
}
process.stdout.write(JSON.stringify(answers));
"""


def install() -> None:
    """Fetch the peers once, from PyPI and npm."""
    done = CACHE / "installed"
    wanted = " ".join([SENDSPIN, COLYSEUS, IRCAM, TIMESYNC])
    if done.exists() and done.read_text() == wanted:
        return
    CACHE.mkdir(parents=True, exist_ok=True)
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--upgrade", "--target", str(CACHE)]
    subprocess.run([*pip, "--no-deps", "--ignore-requires-python", SENDSPIN], check=True)
    npm = ["npm", "install", "--silent", "--ignore-scripts", "--legacy-peer-deps", "--prefix"]
    subprocess.run([*npm, str(CACHE), COLYSEUS, IRCAM, TIMESYNC, "promise@8.3.0"], check=True)
    done.write_text(wanted)


def game_net(samples: list[ClockSample]) -> list[float]:
    sync, answers = ClockSync(lambda: 0.0), []
    for heard, coming in pairwise(samples):
        sync.add_sample(heard)
        answers.append(sync.server_time(coming.t3))
    return answers


def fastest_of(last: int, samples: list[ClockSample]) -> list[float]:
    """The offset of the fastest recent round trip, as in NTP's clock filter."""
    trips = [(sample.rtt_ms, sample.offset_ms) for sample in samples]
    return [samples[i].t3 + min(trips[max(0, i - last) : i])[1] for i in range(1, len(samples))]


def sendspin(samples: list[ClockSample]) -> list[float]:
    """A Kalman filter in whole µs. Its module needs nothing else from its package."""
    module = runpy.run_path(str(CACHE / "aiosendspin" / "client" / "time_sync.py"))
    kalman, answers = module["SendspinTimeFilter"](), []
    for heard, coming in pairwise(samples):
        kalman.update(*(round(ms * 1e3) for ms in (heard.offset_ms, heard.rtt_ms / 2, heard.t3)))
        answers.append(kalman.compute_server_time(round(coming.t3 * 1e3)) / 1e3)
    return answers


def npm_peer(driver: str, samples: list[ClockSample]) -> list[float]:
    output = subprocess.check_output(
        ["node", "--input-type=module", "--eval", NODE_SCRIPT, driver],
        input=json.dumps([astuple(sample) for sample in samples]).encode(),
        cwd=CACHE,
    )
    return [float(answer) for answer in json.loads(output)]


PEERS: dict[str, Estimator] = {
    "fastest of 8": partial(fastest_of, 8),
    "fastest of 64": partial(fastest_of, 64),
    "aiosendspin 11.0.0": sendspin,
    "@ircam/sync 2.1.0": partial(npm_peer, "ircam"),
    "@colyseus/sdk 0.18.4": partial(npm_peer, "colyseus"),
    "timesync 1.0.11": partial(npm_peer, "timesync"),
}
