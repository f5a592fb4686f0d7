PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
UV := $(BIN)/python -m uv pip

.PHONY: demo test test-torch lint pins

# The four default kernels on every framework, to plots under results/.
demo: $(VENV)/installed
	$(BIN)/pybench run

test: lint
	$(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal

# On Python 3.11, PyTorch and Pythran ask for different versions of setuptools, so PyTorch gets an environment
# of its own. The +cpu build is on PyTorch's own index, which pip must know: the plain one brings CUDA along.
test-torch:
	$(MAKE) VENV=$(VENV)-torch $(VENV)-torch/installed-dev
	$(VENV)-torch/bin/python -m pip install -q --no-warn-conflicts torch==2.13.0+cpu
	REQUIRE_TORCH=true $(VENV)-torch/bin/pytest -n auto --maxprocesses 4 tests/runners/adapters/torch

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# A lock file would record where each package came from, so only the versions are kept.
pins: $(VENV)/created
	head -n 1 constraints.txt > $(VENV)/constraints.txt
	$(UV) compile -q --universal --python-version 3.11 --no-header --no-annotate --extra dev \
		pyproject.toml -o $(VENV)/pins.txt --upgrade
	cat $(VENV)/constraints.txt $(VENV)/pins.txt > constraints.txt

$(VENV)/created:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install -q uv
	touch $@

# uv is ten times quicker than pip, but does not read pip's configuration, so pip is the fallback.
# Bytecode is made now, since some machines forbid it later: without it, DaCe imports in 8 s instead of 1 s.
install = ($(UV) install -q --python $(BIN)/python --compile-bytecode -c constraints.txt -e '$(1)' \
	|| $(BIN)/python -m pip install -q -c constraints.txt -e '$(1)') \
	&& $(BIN)/python -m compileall -q src/pybench kernels runners suite

$(VENV)/installed: $(VENV)/created pyproject.toml constraints.txt
	$(call install,.)
	touch $@

$(VENV)/installed-dev: $(VENV)/created pyproject.toml constraints.txt
	$(call install,.[dev])
	touch $@
