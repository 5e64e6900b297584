"""pagerank.py's iteration, with polars to read and scipy to multiply. URLS LINKS OUTPUT."""

import os
import sys

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # idle BLAS threads would spin on polars' cores

import numpy as np
import polars as pl
from scipy.sparse import csr_array

urls_path, links_path, output_path = sys.argv[1:]
plain = {"has_header": False, "separator": " ", "quote_char": None}
urls = pl.read_csv(urls_path, schema={"url": pl.String}, **plain)["url"]
pages = len(urls)
lines = pl.scan_csv(links_path, schema={"source": pl.String, "target": pl.String}, **plain)
# Streaming into an Enum beats joins and the in-memory engine.
numbers = pl.all().cast(pl.Enum(urls), strict=False).to_physical().cast(pl.Int32)
links = lines.select(numbers).drop_nulls().collect(engine="streaming")
sources, targets = links["source"].to_numpy(), links["target"].to_numpy()
matrix = csr_array((np.ones(len(sources)), (targets, sources)), shape=(pages, pages))
outlinks = np.bincount(matrix.indices, minlength=pages)
matrix.data = 0.85 / outlinks[matrix.indices]
dangling = np.flatnonzero(outlinks == 0)

scores, change = np.full(pages, 0.25), 1
while change >= 0.001:
    new = matrix @ scores + (0.15 + 0.85 * scores[dangling].sum()) / pages
    scores, change = new, np.abs(new - scores).max()

ranked = pl.DataFrame({"url": urls, "score": scores}).sort("score", descending=True)
ranked.write_csv(output_path, include_header=False, separator=" ", quote_style="never")
