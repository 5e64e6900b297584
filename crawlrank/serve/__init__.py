"""The site that `crawlrank serve` shows. See docs/serve.md."""
