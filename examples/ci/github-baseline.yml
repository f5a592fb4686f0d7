# Judges each push, and each week's new framework versions, by the committed baseline results/baselines/main.
# It needs a runner with the hardware on which that was saved.
# Copy it to .github/workflows/, and fill in PYBENCH_GIT_URL.
name: performance baseline

on:
  push:
    branches: [main]
  schedule:
    - cron: "17 3 * * 1"

permissions:
  contents: read

jobs:
  check:
    runs-on: self-hosted
    timeout-minutes: 45
    env:
      PYBENCH_GIT_URL: https://example.com/pybench.git@v0.1.0 # where you get pybench, and a tag or commit
    steps:
      - uses: actions/checkout@v4
        with:
          submodules: recursive
          lfs: true
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      # A new environment each time, or a runner that lives on would never see an upgrade.
      - name: Install pybench and your package
        run: |
          python -m venv --clear "$RUNNER_TEMP/pybench"
          "$RUNNER_TEMP/pybench/bin/pip" install "git+$PYBENCH_GIT_URL"
          if [ -e pyproject.toml ] || [ -e setup.py ]; then "$RUNNER_TEMP/pybench/bin/pip" install .; fi
          echo "$RUNNER_TEMP/pybench/bin" >> "$GITHUB_PATH"
      - name: Check
        run: pybench check --baseline main
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: pybench
          path: results/
