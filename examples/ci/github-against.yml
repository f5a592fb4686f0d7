# Judges a pull request against its base, both measured in this job. Works on hosted runners.
# Copy it to .github/workflows/, and fill in PYBENCH_GIT_URL and KERNELS.
name: performance

on: pull_request

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    env:
      # Written here, since a pull request from a fork sees none of the repository's variables.
      PYBENCH_GIT_URL: https://example.com/pybench.git@v0.1.0 # where you get pybench, and a tag or commit
      KERNELS: bench # your kernel file or folder
    steps:
      # This is the pull request merged into its base, so the first parent is the base.
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # a shallow submodule may lack the base's commit
          submodules: recursive
          lfs: true
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install pybench and your package
        run: |
          python -m pip install "git+$PYBENCH_GIT_URL"
          if [ -e pyproject.toml ] || [ -e setup.py ]; then python -m pip install .; fi
      # The table of verdicts is appended to the job's summary.
      - name: Check
        run: pybench check --against HEAD^1 --kernel "$KERNELS" --frameworks numpy,numba
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: pybench
          path: results/
