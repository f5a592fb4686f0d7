"""Runs a program on a back end's stand-ins for numbers and arrays, as JAX and DaCe do.

What Python itself decides is here: scopes, the order of evaluation, calls, unpacking, short circuits and the
built-in iterators. A back end subclasses `statements.Interpreter`, and fills in `operations.Operations`.
`built_ins.py` and `arrays.py` say what they can of Python and NumPy in terms of those operations.
"""
