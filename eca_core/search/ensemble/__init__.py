"""Which candidates predict together, and with what weights."""
