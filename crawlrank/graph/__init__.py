"""Ranking, URL keys, and the Hadoop data set."""
