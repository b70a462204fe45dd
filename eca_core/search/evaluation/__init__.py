"""How one configuration is fitted and cross-validated, and when it is discarded."""
