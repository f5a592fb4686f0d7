"""From options and settings to a plan: the cases that a run will measure."""
