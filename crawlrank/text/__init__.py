"""What a page says: its HTML, words and stop words."""
