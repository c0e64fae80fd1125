"""The paper's controller as one tracker a block, and its serialization by docs/rom.md.

Nothing here comes from tallygate, so equal bytes check both the compiler and the format's page.
"""

import itertools
import math


class Tracker:
    """A capped count of ones, which the block's end replaces by its majority."""

    def __init__(self, repeats):
        self.repeats, self.cap = repeats, (repeats + 1) // 2

    def values(self, seen):
        return range(2 if seen >= self.repeats else min(max(seen, 0), self.cap) + 1)

    def step(self, value, seen, observation):
        if not 0 <= seen < self.repeats:
            return value
        count = min(value + observation, self.cap)
        return int(count == self.cap) if seen == self.repeats - 1 else count


def outputs(decisions, context):
    theta10, theta11, theta20, theta21, theta30, theta31, alpha_a, alpha_b = decisions
    x1, x2, x3 = context >> 2, context >> 1 & 1, context & 1
    first = {0: theta10, 7: theta11}.get(context, alpha_b if x1 else alpha_a)
    local = [(theta20, theta21)[x2], (theta30, theta31)[x3]]
    return [first, *local, theta10 ^ alpha_a, theta11 ^ alpha_b]


def crc16(content):
    crc = 0xFFFF
    for byte in content:
        crc ^= byte << 8
        for _ in range(8):
            crc = (crc << 1 ^ 0x1021 * (crc >> 15)) & 0xFFFF
    return crc


def serialize_modular(n, r):
    trackers = [Tracker(repeats) for repeats in [n] * 6 + [r] * 2]
    *starts, length = itertools.accumulate((one.repeats for one in trackers), initial=0)
    placed = list(zip(trackers, starts, strict=True))

    def configurations(time):
        """Every tuple of tracker values at a time, numbered with the first tracker lowest."""
        ranges = [tracker.values(time - start) for tracker, start in reversed(placed)]
        return {one[::-1]: number for number, one in enumerate(itertools.product(*ranges))}

    by_time = [configurations(time) for time in range(length + 1)]
    states = max(map(len, by_time))
    width = math.ceil(math.log2(states))

    def word(value, bits):
        return [value >> place & 1 for place in range(bits)]

    body = word(0, width)
    for time in range(length):
        for values, observation in itertools.product(by_time[time], (0, 1)):
            after = tuple(
                tracker.step(value, time - start, observation)
                for (tracker, start), value in zip(placed, values, strict=True)
            )
            body += word(by_time[time + 1][after], width)
        body += [0] * (2 * width * (states - len(by_time[time])))
    for context in range(8):
        for decisions in by_time[length]:
            body += outputs(decisions, context)
        body += [0] * (5 * (states - len(by_time[length])))
    probes = [(context, port) for port in range(3) for context in (0, 7)] + [(1, 0), (6, 0)]
    for tracker, (context, port) in zip(trackers, probes, strict=True):
        body += (word(port, 2) + word(context, 3)) * tracker.repeats

    tables = int("".join(map(str, reversed(body))), 2).to_bytes(math.ceil(len(body) / 8), "little")
    fields = (0x01D7, length, states, 3, 3, 2, 1)
    header = b"".join(field.to_bytes(2, "little") for field in fields)
    return header + crc16(header + tables).to_bytes(2, "little") + tables
