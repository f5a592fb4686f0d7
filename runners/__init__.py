"""Measures one case in one process."""
