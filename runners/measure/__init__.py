"""Measures calls in this process: arguments, the answer check, the timing loop, and probes of the machine."""
