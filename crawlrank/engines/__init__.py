"""Where tasks run: this machine's cores, or Spark."""
