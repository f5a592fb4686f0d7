"""What Numba and Pythran take in place of the shared library: their own functions, and a few overrides.

The overrides are written as the shared definitions are, and are translated in the same way.
"""
