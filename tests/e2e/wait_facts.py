"""What the board's log of calls says about waits, in the shape whose `records` is 2."""

# As in firmware/truth/shapes.c.
SWITCH_A, SWITCH_B, SWITCH_IDLE = 1, 2, 3
READY_A, READY_B, BLOCK_A, BLOCK_B, TAKE, GIVE = range(8, 14)
# Woken, switched in, blocked and switched out.
CALLS = {"a": (READY_A, SWITCH_A, BLOCK_A, SWITCH_B),
         "b": (READY_B, SWITCH_B, BLOCK_B, SWITCH_IDLE)}
LOCK_ID = 1
# The recorder says nothing of waits until its first poll, and its last words may be unsent.
UNSEEN_AT_AN_EDGE = 2


def lengths(facts, opens, closes):
    """The least and the most that each stretch between those calls has in the window."""
    found = []
    for _, *stretches, _ in facts.between_calls([opens], [closes]):
        (a, b), (c, d) = [(max(first[0], facts.begin), min(last[0], facts.end))
                          for first, last in stretches]
        if d > c:
            found.append((max(b - a, 0), d - c))
    return found


def summed(found):
    return sum(low for low, _ in found), sum(high for _, high in found)


def longest(found):
    inner = found[UNSEEN_AT_AN_EDGE:-UNSEEN_AT_AN_EDGE]
    return max((low for low, _ in inner), default=0), max((high for _, high in found), default=0)


def mean(found):
    """With any number of those at the edges left out."""
    edges = range(UNSEEN_AT_AN_EDGE + 1)
    parts = [part for head in edges for tail in edges if (part := found[head:len(found) - tail])]
    return (min((summed(part)[0] / len(part) for part in parts), default=0),
            max((summed(part)[1] / len(part) for part in parts), default=0))


def of_task(facts, name):
    if name not in CALLS:
        return {}
    woken, started, blocked, stopped = CALLS[name]
    latencies, responses = lengths(facts, woken, started), lengths(facts, woken, blocked)
    return {"ready_cycles": summed(latencies),
            "blocked_cycles": summed(lengths(facts, stopped, woken)),
            "mean_ready_cycles": mean(latencies), "max_ready_cycles": longest(latencies),
            "mean_response_cycles": mean(responses), "max_response_cycles": longest(responses)}


def of_object(facts, number):
    if number == LOCK_ID:
        return {"max_wait_cycles": (0, 0), "max_hold_cycles": longest(lengths(facts, TAKE, GIVE)),
                "max_depth": (1, 1)}  # while it is not yet known to be a mutex
    return {"max_wait_cycles": longest(lengths(facts, BLOCK_A, READY_A)), "max_depth": (1, 1)}


CORE = {"inversion_count": (0, 0), "deadlock_count": (0, 0)}
