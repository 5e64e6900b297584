"""A corpus or its ranks, as lines of text or rows of a database."""
