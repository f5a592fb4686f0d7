"""Judges one run against another: baselines, checks and their reports."""
