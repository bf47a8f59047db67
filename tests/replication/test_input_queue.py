"""How long the server holds a player's inputs, as their link changes."""

from game_net.replication.input_queue import InputQueue

STEP_MS = 20


def delays_on(late_ms_at):
    """The delay in ticks for each second, from tick 500 on."""
    queue, delays, sent = InputQueue(0, STEP_MS), [], 0
    for now in range(1, 2000):
        while (sent + 1) * STEP_MS + late_ms_at(now) <= now * STEP_MS:
            sent += 1
            queue.put(sent, [()], (0.0, 0), now * STEP_MS)
        list(queue.due(now))
        delays.append(queue.delay_ticks)
    return delays[499 :: 1000 // STEP_MS]


def delays_after(before_ms, after_ms):
    return delays_on(lambda tick: before_ms if tick < 500 else after_ms)


def delays_with_stalls_at(ticks):
    """Each lasts 200 ms, on a link that otherwise takes 40."""
    stalled = {tick + offset for tick in ticks for offset in range(10)}
    return delays_on(lambda tick: 1000 if tick in stalled else 40)


def test_the_delay_rises_at_once():
    assert delays_after(40, 200)[2] >= 10


def test_most_of_a_long_delay_is_soon_given_up():
    delays = delays_after(380, 40)
    assert delays[0] >= 19
    assert delays[6] < 8


def test_a_step_or_two_to_spare_is_kept_a_while_since_each_change_is_a_hitch():
    delays = delays_after(100, 60)
    assert delays[5] == delays[0]
    assert delays[-1] < delays[0]


def test_a_few_long_stalls_in_a_row_leave_the_delay_alone():
    assert set(delays_with_stalls_at(range(1000, 1500, 100))) == {2}


def test_stalls_that_keep_coming_are_waited_out():
    assert delays_with_stalls_at(range(500, 2000, 100))[-1] == 12
