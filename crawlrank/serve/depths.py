"""How many pages lie at each number of clicks from a seed."""

from typing import NamedTuple

import numpy as np

from crawlrank.files.arrays import Array

DEEPEST = 10  # the last level also has all the pages below it


class Level(NamedTuple):
    depth: int
    pages: int


def levels_of(depths: Array) -> list[Level]:
    counts = np.bincount(depths[depths >= 0].clip(max=DEEPEST))
    return [Level(depth, count) for depth, count in enumerate(counts.tolist())]


def pages_on(depths: Array, level: int) -> Array:
    return np.flatnonzero(depths.clip(max=DEEPEST) == level)


def level_name(depth: int) -> str:
    if depth == 0:
        return "Start"
    return f"{depth}{'+' * (depth == DEEPEST)} click{'s' * (depth > 1)}"
