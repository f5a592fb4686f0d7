"""Turns a lowered kernel into an SDFG, through DaCe's graph API."""
