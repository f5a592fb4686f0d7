"""Branches and loops on traced values."""
