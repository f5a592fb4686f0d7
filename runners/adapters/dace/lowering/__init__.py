"""Lowers NumPy code to maps and loops over typed scalars, the subset that DaCe compiles reliably.

The kernel is interpreted on abstract values. An array has a dtype and a symbolic shape, and a number is
an expression. Nothing here imports DaCe, so lowering is quick enough to key the build cache.
"""
