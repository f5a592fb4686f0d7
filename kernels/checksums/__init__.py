"""Integer arithmetic on bits and bytes, where only the exact answer counts."""
