"""Grids updated from their neighbours."""
