"""`crawlrank rank`, with polars to read and scipy to multiply. DATASET ITERATIONS OUTPUT.

It takes only clean files whose ids count up from 0.
"""

import os
import sys

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # idle BLAS threads would spin on polars' cores

import numpy as np
import polars as pl
from scipy.sparse import csr_array

folder, iterations, output = sys.argv[1:]


def scan(name, kind):
    plain = {"has_header": False, "separator": "\t", "quote_char": None}
    return pl.scan_csv(f"{folder}/{name}", schema={"id": pl.Int32, "value": kind}, **plain)


pages = scan("keyvalue", pl.String).collect()
scores = scan("pr0", pl.Float64).collect()["value"].to_numpy()
lists = pl.col("value").str.split(",").cast(pl.List(pl.Int32))
links = scan("transition", pl.String).drop_nulls().with_columns(lists).explode("value")
sources, targets = (column.to_numpy() for column in links.collect(engine="streaming"))
matrix = csr_array((np.ones(len(sources)), (targets, sources)), shape=(len(pages),) * 2)
outlinks = np.bincount(matrix.indices, minlength=len(pages))
matrix.data = 0.85 / outlinks[matrix.indices]
dangling, total = np.flatnonzero(outlinks == 0), scores.sum()

for _ in range(int(iterations)):
    scores = matrix @ scores + (0.15 * total + 0.85 * scores[dangling].sum()) / len(pages)

ranked = pages.with_columns(score=scores).sort("score", descending=True)
ranked.write_csv(output, include_header=False, separator="\t", quote_style="never")
