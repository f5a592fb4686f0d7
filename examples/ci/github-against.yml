# Judges a pull request against its base, both measured in this job. Works on hosted runners.
# Copy it to .github/workflows/, and set the repository variable PYBENCH_GIT_URL to where you get pybench,
# with a tag or commit after an @.
name: performance

on: pull_request

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    env:
      PYBENCH_GIT_URL: ${{ vars.PYBENCH_GIT_URL }}
      KERNELS: bench # your kernel file or folder
    steps:
      # This is the pull request merged into its base, so the first parent is the base.
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install pybench
        run: python -m pip install "git+${PYBENCH_GIT_URL:?set the repository variable PYBENCH_GIT_URL}"
      # The table of verdicts is appended to the job's summary.
      - name: Check
        run: pybench check --against HEAD^1 --kernel "$KERNELS" --frameworks numpy,numba
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: pybench
          path: results/
