"""Storage, downloads, locks, and files of tables and arrays."""
