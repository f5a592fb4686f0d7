"""The functions of SciPy that sit inside array code. Keywords that only tune SciPy's speed are `**hints`."""
