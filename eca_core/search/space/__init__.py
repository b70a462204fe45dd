"""What is searched: the slots, their genes, the feature prior, and what to propose next."""
