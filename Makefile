# Everything is installed inside this folder: .venv for the demo, .envs for the tests.
PYTHON ?= python3
UV := .envs/uv/bin/uv
# The tests start many processes, and compiling torch anew in each would double their time.
unexport PYTHONDONTWRITEBYTECODE
MAIN := .envs/main/bin

# LeRobot needs 3.12. uv finds a version on the PATH or downloads it, but does not see those that pyenv keeps.
python = $(or $(lastword $(wildcard $(shell pyenv root 2>/dev/null)/versions/$(1).*/bin/python)),$(1))
PYTHON_312 ?= $(call python,3.12)
JUDGES := .envs/tfds/.installed .envs/robosuite/.installed
OVERLAYS := $(patsubst requirements/%.overlay.txt,.envs/%/.installed,$(wildcard requirements/*.overlay.txt))

.PHONY: demo test lint test-install

demo: .venv/.installed
	.venv/bin/lerobot-port demo demo-output

test: .envs/main/.installed $(JUDGES) $(OVERLAYS)
	$(MAIN)/pytest -n auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder $(ARGS)

lint: .envs/main/.installed
	$(MAIN)/ruff check .
	$(MAIN)/ruff format --check .
	$(MAIN)/mypy
	$(MAIN)/lint-imports

test-install: $(UV)
	PYTHON_311=$(call python,3.11) PYTHON_312=$(PYTHON_312) UV=$(abspath $(UV)) bash .ci/install-as-a-stranger

.venv/.installed: pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet --editable .
	.venv/bin/python -m compileall -q src converters
	touch $@

$(UV):
	$(PYTHON) -m venv .envs/uv
	.envs/uv/bin/pip install --quiet uv

.envs/main/.installed: pyproject.toml requirements/constraints.txt | $(UV)
	$(UV) venv --quiet --allow-existing --python $(PYTHON_312) .envs/main
	$(UV) pip install --quiet --python .envs/main --constraint requirements/constraints.txt \
		--editable '.[train,search,ray,audit,array-record,dev]'
	touch $@

$(JUDGES): .envs/%/.installed: requirements/%.txt | $(UV)
	$(UV) venv --quiet --allow-existing --python $(PYTHON_312) .envs/$*
	$(UV) pip install --quiet --python .envs/$* --requirement $<
	touch $@

.envs/%/.installed: requirements/%.overlay.txt | .envs/main/.installed
	$(UV) pip install --quiet --python .envs/main --no-deps --target .envs/$* --requirement $<
	touch $@
