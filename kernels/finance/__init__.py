"""Prices and risk."""
