"""Rooms, messages and reconnection, on the fake clock."""

from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from game_net import (
    Connected,
    Disconnected,
    Joined,
    Left,
    Limits,
    Message,
    OutboxFullError,
    SessionError,
    SessionLost,
    Synced,
)
from game_net.testing import Link, Stepper
from tests.games import of_type


def room_of(players, link="cable", **options):
    stepper, clients = Stepper(link=link, **options), []
    for number in range(players):
        clients.append(stepper.connect("abcdefgh"[number]))
        stepper.run(1500)
    return stepper, *clients


def heard(client):
    return [message.data for message in of_type(Message, client.events)]


def test_players_are_in_join_order_and_the_first_is_host():
    stepper, a, b, c = room_of(3)
    assert b.events == [Connected(2, False), Synced(), Joined(1, "a"), Joined(3, "c")]
    assert (c.id, c.players, c.host, c.names[1]) == (3, [1, 2, 3], 1, "a")
    a.close()
    stepper.run(200)
    assert (c.events[-1], c.players, c.host) == (Left(1, "left"), [2, 3], 2)


def test_a_message_reaches_the_rest_of_its_room_with_both_times():
    stepper, a, b, c = room_of(3, Link(20))
    outsider = stepper.connect(room="elsewhere")
    stepper.run(500)
    sent_ms = stepper.server_now()
    a.send("all"), a.send("one", to=c.id)
    stepper.run(200)
    assert [heard(client) for client in (a, b, c, outsider)] == [[], ["all"], ["all", "one"], []]
    message = b.events[-1]
    assert message.sender == a.id
    assert (message.server_ms, message.arrived_ms) == pytest.approx((sent_ms, sent_ms + 40), abs=1)


def test_a_message_sent_before_connecting_is_delivered():
    stepper, a = room_of(1)
    stepper.connect().send("early")
    stepper.run(500)
    assert heard(a) == ["early"]


def test_a_late_joiner_gets_the_latest_of_each_key_from_those_still_there():
    stepper, a, b = room_of(2)
    a.send("old", latest="pos"), stepper.run(50), a.send("new", latest="pos")
    a.send("chat"), a.send("secret", to=b.id, latest="hand"), b.send("gone", latest="pos")
    stepper.run(100), b.close(), stepper.run(100)
    late = stepper.connect()
    stepper.run(500)
    assert heard(late) == ["new"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"data": bytes(300_000)}, "the limit is 262,144"),
        ({"data": 1, "to": 9}, "to=9 is not a player"),
        ({"data": 1, "latest": True}, "latest must be a key"),
    ],
)
def test_a_bad_send_is_refused_at_once_and_harms_nothing(options, cause):
    stepper, a, b = room_of(2)
    with pytest.raises(ValueError, match=cause):
        a.send(**options)
    a.send(bytes(262_000))
    stepper.run(500)
    assert heard(b) == [bytes(262_000)]


def test_an_honest_burst_is_paced_and_not_refused():
    stepper, a, b = room_of(2, "lan")
    for number in range(14_000):
        a.send(number)
    stepper.run(7000)
    assert heard(b) == list(range(14_000))


@settings(max_examples=20)
@given(st.integers(0, 10_000))
def test_cuts_at_random_moments_lose_repeat_and_reorder_nothing(seed):
    (stepper, a, b), rng = room_of(2, "wifi", seed=seed), Random(seed)
    for number in range(150):
        a.send(number), b.send(-number)
        stepper.run(rng.uniform(0, 30))
        if rng.random() < 0.1:
            rng.choice([a, b]).cut()
    stepper.run(6000)
    assert (heard(b), heard(a)) == (list(range(150)), [-number for number in range(150)])
    assert (a.players, b.players) == ([1, 2], [1, 2])


def test_a_welcome_that_is_lost_on_the_way_leaves_no_ghost():
    stepper, a = room_of(1, Link(50))
    b = stepper.connect()
    stepper.run(175)  # its hello is in, and the welcome is on its way
    b.cut(), a.send("meanwhile"), stepper.run(2000)
    assert (a.players, b.players, heard(b)) == ([1, 2], [1, 2], ["meanwhile"])
    assert of_type(Connected, b.events) == [Connected(2, resumed=False)]


@pytest.mark.parametrize("trouble", [lambda a: a.stall(5000), lambda a: a.freeze(10_000)])
def test_after_a_dropped_network_or_a_frozen_process_the_player_is_the_same(trouble):
    stepper, a, b = room_of(2)
    trouble(a)
    b.send("meanwhile")
    stepper.run(13_000)
    assert (a.id, a.connected, heard(a)) == (1, True, ["meanwhile"])
    assert not of_type(Left | SessionLost, a.events + b.events)


def test_a_silent_link_is_noticed_within_5_s():
    stepper, a = room_of(1)
    a.stall(20_000)
    stepper.run(5000)
    assert a.events[-1] == Disconnected("the server has not answered for 4 s", reconnecting=True)


def test_of_latest_messages_sent_while_away_only_the_newest_arrives():
    stepper, a, b = room_of(2)
    a.stall(8000)
    for number in range(70):
        a.send(number, latest="pos"), b.send(number, latest="pos")
        stepper.run(100)
    a.cut()
    stepper.run(4000)
    assert (heard(a)[-1], heard(b)[-1]) == (69, 69)
    assert heard(a) == sorted(set(heard(a)))
    assert not {*heard(a), *heard(b)} & set(range(55, 69))


def test_past_the_grace_period_the_game_is_told_and_gets_its_messages_back():
    stepper, a, b = room_of(2, limits=Limits(grace_s=3))
    a.stall(12_000)
    stepper.run(5000)
    a.send("too late")
    stepper.run(5000)
    assert a.events[-2:] == [
        SessionLost("no connection for 3 s", ["too late"]),
        Left(2, "no connection for 3 s"),
    ]
    assert b.events[-1] == Left(1, "lost their connection")
    stepper.run(5000)
    assert (a.id, a.players, heard(b)) == (3, [2, 3], [])


def test_a_full_outbox_is_an_error_and_what_was_accepted_still_arrives():
    stepper, a, b = room_of(2)
    accepted = 0
    with pytest.raises(OutboxFullError, match="8 MiB"):
        while True:
            a.send(bytes(200_000))
            accepted += 1
    stepper.run(15_000)
    assert len(heard(b)) == accepted > 30


def test_sending_after_the_end_is_an_error():
    _, a = room_of(1)
    a.close()
    with pytest.raises(SessionError, match="the session was closed"):
        a.send("hello?")


def test_a_game_that_stops_updating_keeps_only_recent_latest_messages():
    stepper, a, b = room_of(2)
    b.fps = 0
    for number in range(1000):
        a.send(number, latest="pos")
        stepper.run(16)
    stepper.run(100)
    backlog = [event.data for event in b.update()]
    assert (len(backlog) < 25, backlog[-1]) == (True, 999)


def test_a_hopeless_reader_is_closed_with_a_reason_and_the_others_notice_nothing():
    stepper, a, b, stuck = room_of(3)
    stuck.fps = 0
    for _ in range(200):
        a.send(bytes(100_000))
        stepper.run(110)
        assert stuck._connection.inbox.bytes < 9 * 2**20
    stepper.run(500)
    reason = "fell too far behind in reading messages"
    assert len(heard(b)) == 200
    assert of_type(Left, b.events) == [Left(stuck.id, reason)]
    assert stuck.update()[-1] == Disconnected(reason, reconnecting=False)


def test_retries_back_off_with_jitter():
    stepper, a = room_of(1, "lan")
    dials, dial = [], a._network.dial
    a._network.dial = lambda *given: (dials.append(stepper.now_ms), dial(*given))
    stepper.stop_server()
    stepper.run(20_000)
    assert 10 < len(dials) < 22
    assert len({round(b - a) for a, b in zip(dials[-5:], dials[-4:], strict=False)}) == 4
    assert len(of_type(Disconnected, a.events)) == 1


def test_a_backlog_of_many_small_lists_is_paced_and_not_refused():
    stepper, a, b = room_of(2, "lan")
    for _ in range(9):
        a.send([[]] * 100_000)
    b.fps = 0
    stepper.run(12_000)
    assert (a.connected, len(b._connection.inbox.waiting)) == (True, 9)


def test_a_player_who_gave_up_first_is_not_blocked_by_their_own_ghost():
    stepper, a, b = room_of(2, limits=Limits(players=2, grace_s=10))
    a.stall(11_000)
    a._network.sockets[0].cut()
    stepper.run(14_000)
    assert (a.connected, a.players, b.players) == (True, [2, 3], [2, 3])


def test_a_private_message_never_reaches_whoever_has_that_id_after_a_restart():
    stepper, a, b = room_of(2)
    a.fps = 0
    b.close(), stepper.start_server(), stepper.run(1000)
    stranger = stepper.connect()
    stepper.run(500)
    a.send("secret", to=2), stepper.run(500)
    assert (stranger.id, heard(stranger)) == (2, [])
    assert of_type(SessionLost, a.update())[0].undelivered == ["secret"]


def test_a_failure_is_logged_once_for_a_game_that_reads_no_events(caplog):
    stepper = Stepper()
    stepper.stop_server(), stepper.connect(), stepper.run(5000)
    assert caplog.messages == ["the server refused the connection (retrying)"]
