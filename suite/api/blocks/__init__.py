"""Times the body of a `with` statement in the user's own process."""
