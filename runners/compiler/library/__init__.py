"""NumPy's and SciPy's functions, each written once as plain Python over the operations in `core.py`.

A back end looks for a function in this order: its own override, the framework's own function where that
conforms, and the definition here. To add one, write it under `@implements(...)` in any module of this
package, with NumPy's names for its parameters, and give it a row in the conformance table.

A definition is never run as it stands. It is translated like a user's helper for the types of one call, so:

- whatever depends only on ranks, dtypes and constant arguments is worked out beforehand;
- a function under `@cache` is run at that time, and gives a table: a tuple of numbers;
- a loop or comprehension over a tuple is unrolled, and one over a `range` may not be;
- `raise NotImplementedError("...")` declines a form, and its text tells the user what to write instead;
- `assert` is checked while the kernel runs;
- it writes to an argument only where NumPy does, and never through a view that it has transposed.
"""
