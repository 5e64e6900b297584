"""The convergence curve: each iteration's largest change, on a scale of powers of ten."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

TICKS = 6  # at most about this many on an axis


@dataclass(frozen=True)
class Curve:
    """Places are percentages of the plot, from its top left corner."""

    points: list[tuple[float, float]]
    iterations: dict[int, float]  # the marked ones, and how far right each stands
    exponents: dict[int, float]  # the marked powers of ten, and how far down


def curve_of(changes: Sequence[float]) -> Curve:
    """A change of zero has no logarithm, and is drawn on the bottom line."""
    logs = [math.log10(change) for change in changes if change] or [-1.0]
    top = math.ceil(max(logs))
    depth = top - math.ceil(min(logs)) + 1
    step = math.ceil(depth / TICKS)
    depth += -depth % step

    def across(iteration: int) -> float:
        return round(100 * (iteration - 1) / max(len(changes) - 1, 1), 2)

    def down(exponent: float) -> float:
        return round(100 * (top - exponent) / depth, 2)

    points = [
        (across(iteration), down(math.log10(change)) if change else 100.0)
        for iteration, change in enumerate(changes, 1)
    ]
    every = round_step(len(changes) / TICKS)
    return Curve(
        points,
        {n: across(n) for n in [1, *range(every, len(changes) + 1, every)]},
        {exponent: down(exponent) for exponent in range(top, top - depth - 1, -step)},
    )


def round_step(least: float) -> int:
    """The first of 1, 2, 5, 10, 20, 50... that is large enough."""
    unit: int = 10 ** max(math.floor(math.log10(least)), 0)
    return next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= least)
