"""From WARC files to a corpus. job.py runs the stages; each other module is one of them."""
