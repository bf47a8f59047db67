"""How long the server holds a player's inputs, as their link changes."""

from game_net.replication.input_queue import InputQueue

STEP_MS = 20


def delays_after(before_ms, after_ms):
    """The delay in ticks for each second, from when a steady link changes its lateness."""
    queue, delays, sent = InputQueue(0, STEP_MS), [], 0
    for now in range(1, 2000):
        late_ms = before_ms if now < 500 else after_ms
        while (sent + 1) * STEP_MS + late_ms <= now * STEP_MS:
            sent += 1
            queue.put(sent, [()], (0.0, 0), now * STEP_MS)
        list(queue.due(now))
        delays.append(queue.delay_ticks)
    return delays[499 :: 1000 // STEP_MS]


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
