# Judges a merge request against its base, both measured in this job. Works on shared runners.
# Add it to .gitlab-ci.yml, and fill in PYBENCH_GIT_URL and KERNELS.
performance:
  image: python:3.12 # not -slim, which has neither git nor a C++ compiler
  timeout: 45 minutes
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0" # a shallow clone may lack the base
    GIT_SUBMODULE_STRATEGY: recursive
    PYBENCH_GIT_URL: https://example.com/pybench.git@v0.1.0 # where you get pybench, and a tag or commit
    KERNELS: bench # your kernel file or folder
  before_script:
    - python -m pip install "git+$PYBENCH_GIT_URL"
    - if [ -e pyproject.toml ] || [ -e setup.py ]; then python -m pip install .; fi
  script:
    - pybench check --against "$CI_MERGE_REQUEST_DIFF_BASE_SHA" --kernel "$KERNELS" --frameworks numpy,numba --junit pybench.xml
  artifacts:
    when: always
    paths:
      - results/
    reports:
      junit: pybench.xml
