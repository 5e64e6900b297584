"""Reading a corpus: its files, index, queries and snippets."""
