"""`pybench capture`: records calls inside the user's own program, and gives them back as a kernel's inputs.

In the program. Its Python need not have pybench, and must not get NumPy sooner than it asks for it, so these
import only the standard library and each other:

    recorder.py    times the user's functions, and decides which calls to keep
    functions.py   whose a function is, and how to find it again
    keeping.py     writes one call's arguments to a file
    reach.py       the globals that a call needs besides

In a worker:

    replay.py      `pybench.Captured`
    script.py      loads a script's definitions without running it
"""
