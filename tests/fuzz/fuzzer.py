"""A mutation fuzzer: it damages good inputs, and keeps those that crash or stall a parser."""

import random
import signal
import traceback
from collections.abc import Callable
from dataclasses import dataclass

LONGEST = 1 << 18  # bytes of an input
PATIENCE = 3  # seconds of CPU for an input; a linear parser needs a fraction of that
TROUBLEMAKERS = [
    *(bytes([byte]) for byte in b"\0\t\n\r \"#$%&'()*,-./0:;<>?@[\\]|\x7f\xff"),
    *(character.encode() for character in "éİß²٣茶\u0301\ufeff\u2028\x85"),
    *(b"-1", b"1e999", b"nan", b"9" * 19, b"9" * 5000, b"\xff\xfe", b"\xed\xa0\x80"),
]


@dataclass(frozen=True)
class Target:
    seeds: list[bytes]
    read: Callable  # of an input and a scratch folder; it catches the refusals that are meant


class Stalled(BaseException):
    """No `except Exception` may swallow it."""


def mutated(seeds, chance):
    data = bytearray(chance.choice(seeds))
    for _ in range(chance.choice([1, 1, 2, 3, 8])):
        start = chance.randint(0, len(data))
        end = start + chance.choice([0, 1, 1, 2, 4, 16, 64])
        other = chance.choice(seeds)
        piece = chance.choice(
            [
                b"",
                chance.randbytes(chance.randint(1, 4)),
                chance.choice(TROUBLEMAKERS),
                chance.choice(TROUBLEMAKERS),
                other[chance.randrange(len(other)) :][: chance.choice([2, 8, 32, 512])],
                data[start:end] * 2,
            ]
        )
        if chance.random() < 0.01:  # this is what shows up quadratic time
            piece *= LONGEST // 2 // max(len(piece), 1)
        data[start : len(data) if chance.random() < 0.02 else end] = piece
    return bytes(data[:LONGEST])


def fault_of(target, data, folder):
    """What went wrong and where, or None."""

    def stall(*_):
        raise Stalled

    before = signal.signal(signal.SIGPROF, stall)
    signal.setitimer(signal.ITIMER_PROF, PATIENCE)
    try:
        target.read(data, folder)
    except (Exception, Stalled) as error:
        frames = traceback.extract_tb(error.__traceback__)
        ours = [
            frame for frame in frames if "/lib/" not in frame.filename and frame.name != "stall"
        ]
        return f"{type(error).__name__}-in-{ours[-1].name}"
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, before)
    return None


def trials(target, seed, folder):
    """Endless pairs of an input and its fault."""
    chance = random.Random(seed)
    while True:
        data = mutated(target.seeds, chance)
        yield data, fault_of(target, data, folder)
