"""One module for each verb of the `crawlrank` command."""
