"""Repeated, resumable runs: the `engine`, and the searches on parts of a table that it runs."""
