"""Tables in which each entry is the best of some earlier ones."""
