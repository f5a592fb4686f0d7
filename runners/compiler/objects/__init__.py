"""Rewrites a kernel that uses objects into one that uses only arrays, numbers and plain functions.

The kernel is evaluated on what is known when compiling: classes, functions, text, None, and which object is
which. All the rest is written out as code. Each field of an object becomes a variable, and each function
that touches an object is written out where it is called. Start at `unpacking.py`.
"""
