"""Searches for the fastest way to run one kernel."""
