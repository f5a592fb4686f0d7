"""Each pass takes a Program to one that means the same with fewer constructs. `pipeline.py` orders them.

A module's docstring shows its pass at work, under `Before:` and `After:`. The tests run those examples.
"""
