"""Plain Python versions of the NumPy functions that a compiler lacks or miscompiles.

They are never run as they stand. Each is translated like a user's helper, for the types of one call, so
whatever depends only on ranks, dtypes and constant arguments is worked out beforehand. A loop over a tuple
is unrolled, and an `assert` that is not known to hold means that the function does not cover that call.
"""
