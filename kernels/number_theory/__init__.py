"""Whole numbers and their divisors."""
