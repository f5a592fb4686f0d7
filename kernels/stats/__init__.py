"""Summaries of samples: moments, counts, outliers and clusters."""
