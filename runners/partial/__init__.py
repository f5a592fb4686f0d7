"""`F:partial`: the kernel runs in Python, and its largest helpers that translate run compiled.

survey.py     runs the kernel once, to find the user's functions that it calls
swapping.py   sends the calls of those functions elsewhere, for the length of one call of the kernel
lifting.py    makes a helper a function of arrays and numbers alone, which is what an adapter takes
calls.py      calls a helper's build on its caller's own arguments
choosing.py   builds each helper as the kernel reaches it, and leaves those that are refused to Python
shares.py     measures their share of NumPy's time
adapter.py    all of this as an `Adapter` around any other
hint.py       says, after a refusal, whether this variant would run
"""
