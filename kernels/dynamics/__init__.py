"""Small systems stepped through time."""
