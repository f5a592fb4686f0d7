"""Runs on disk. docs/results-format.md describes the files."""
