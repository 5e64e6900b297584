"""The Hadoop PageRank data set: `keyvalue`, `transition` and `pr0`. See docs/dataset.md."""
