"""Summaries of samples: moments, counts and outliers."""
