"""The limits that docs/results-format.md states. Each is far above real use, and is checked up front."""

MAX_CASES = 50_000
MAX_RESULTS_FILE_BYTES = 512 << 20
MAX_THREADS = 1_024
