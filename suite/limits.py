"""The limits that docs/results-format.md states. Each is far above real use, and is checked up front."""

MAX_CASES = 50_000
MAX_RESULTS_FILE_BYTES = 1 << 30  # samples.csv of a full run, at 90 samples a case, is half of this
MAX_THREADS = 1_024
