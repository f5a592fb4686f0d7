"""Shortest paths through weighted graphs."""
