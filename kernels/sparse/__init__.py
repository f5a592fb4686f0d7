"""Products with matrices that store only their nonzero entries."""
