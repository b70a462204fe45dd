"""Groups of flags, each of which reaches a command as one record."""
