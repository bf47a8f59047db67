"""Coverage-guided fuzzing of every decoder: `pip install atheris`, then run this for a while.

python -m tests.benchmarks.fuzz -max_total_time=300
"""

import contextlib
import sys

import atheris

with atheris.instrument_imports(include=["game_net"]):
    from game_net.client.game_replica import GameReplica
    from game_net.errors import ProtocolError
    from game_net.game.rules import rules_of
    from game_net.protocol import messages
    from game_net.state.encoding import PLAIN
    from tests.games import Field, Keys, started

RULES = rules_of(Field)


def real_messages():
    """What a client gets from its first snapshot on, as seeds to mutate."""
    stepper, client = started(settle_ms=0)
    seen, receive = [], client._connection.received
    client._connection.received = lambda payloads, at: (
        seen.extend(payloads),
        receive(payloads, at),
    )
    stepper.run(40)
    stepper.game().world.update(a={"at": (1.5, 2)}, b=[{1}, "x"])
    stepper.game().emit({(1, 2): [frozenset("a")]})
    client.input = Keys(1, aim=(1, 2))
    stepper.run(150)
    return seen


SEEDS = real_messages()


def decode_everything(data):
    # The first byte picks a real message; the rest overwrites a part of it, or stands alone.
    if len(data) > 2 and data[0] < len(SEEDS):
        seed, at = SEEDS[data[0]], data[1]
        data = seed[:at] + data[2:] + seed[at + len(data) - 2 :]
    decoders = [
        messages.decode_from_client,
        lambda payload: messages.check_version(payload, "client"),
        PLAIN.unpack,
        RULES.codec.unpack,
        RULES.decode_inputs,
        take_from_server,
    ]
    for decode in decoders:
        with contextlib.suppress(ProtocolError):
            decode(data)


def take_from_server(payload):
    message = messages.decode_from_server(payload)
    if isinstance(message, messages.Snapshot):
        GameReplica(RULES, float).take(message, 0.0, 1)
    elif isinstance(message, messages.Relay):
        RULES.codec.unpack(message.data)


if __name__ == "__main__":
    atheris.Setup(sys.argv, decode_everything)
    atheris.Fuzz()
