"""From a plan to measurements: workers, their supervision, and clusters."""
