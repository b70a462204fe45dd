"""How time is spent: the clock, cost estimates, admission, refits and failing plugins."""
