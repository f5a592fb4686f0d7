"""Transforms and filters of sampled signals."""
