PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
UV ?= $(or $(shell command -v uv),build/uv/bin/uv)
INSTALL := $(UV) pip install --quiet --python $(VENV)
PLUGINS := $(notdir $(wildcard plugins/*))
PLUGIN_PROJECTS := $(wildcard plugins/*/pyproject.toml)
PACKAGING := setup.py setup.cfg $(PLUGIN_PROJECTS) $(VENV)/pyvenv.cfg
EDITABLE := $(addprefix -e plugins/,$(PLUGINS))
PYTEST := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist worksteal

.PHONY: demo install venv test test-fast test-core lint bench gpu wheels

demo: install
	$(BIN)/python examples/make_clip.py build/clip.mp4
	$(BIN)/forensix analyze build/clip.mp4 --plugins camera_model,enf

install: $(VENV)/.installed

venv: $(VENV)/pyvenv.cfg

test: $(VENV)/.development
	$(PYTEST)

test-fast: $(VENV)/.development
	$(PYTEST) -m "not slow"

test-core: $(VENV)/.development
	$(PYTEST) tests

# One plugin's tests, such as `make test-enf`.
test-%: $(VENV)/.development
	$(PYTEST) plugins/$*

lint: $(VENV)/.development
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	for config in pyproject.toml $(PLUGIN_PROJECTS); do $(BIN)/lint-imports --no-logo --no-cache $$config || exit; done
	$(BIN)/mypy cli.py core/forensix $(foreach name,$(PLUGINS),plugins/$(name)/forensix_$(name))

# See docs/performance.md. JOBS selects benchmarks, such as JOBS="camera enf".
bench: $(VENV)/.development
	$(INSTALL) libhum soundfile
	$(BIN)/python benchmarks/speed.py "$(DATA)" build/bench $(JOBS) \
		$(if $(EVERYDAY),--everyday "$(EVERYDAY)") $(if $(RELEASE),--release "$(RELEASE)")
	$(if $(JOBS),,$(BIN)/python benchmarks/enf_dating.py speed "$(DATA)/enf")
	$(if $(JOBS),,$(if $(EVERYDAY),$(BIN)/python benchmarks/speed_commands.py "$(DATA)" "$(EVERYDAY)" build/bench/commands))

# FILES is a file or directory to analyse on both devices, best with talking faces in 1080p.
gpu: FILES ?= build/clip.mp4
gpu: $(VENV)/.development
	$(BIN)/pytest -m gpu
	$(BIN)/python benchmarks/speed_kernels.py
	$(BIN)/python examples/make_clip.py build/clip.mp4
	$(BIN)/python benchmarks/speed_gpu.py "$(FILES)"

# Each wheel is built from its source archive, so that it names no path on this machine.
wheels: | $(UV)
	for project in . plugins/*; do $(UV) build --quiet --out-dir dist $$project || exit; done

build/uv/bin/uv:
	$(PYTHON) -m venv build/uv
	build/uv/bin/pip install --quiet uv

# uv finds or downloads the interpreter that .python-version names.
$(VENV)/pyvenv.cfg: .python-version | $(UV)
	$(UV) venv --quiet --clear --seed $(VENV)

$(VENV)/.installed: $(PACKAGING) | $(UV)
	$(INSTALL) --compile-bytecode -e . $(EDITABLE)
	$(BIN)/forensix models fetch
	touch $@

$(VENV)/.development: $(PACKAGING) | $(UV)
	$(INSTALL) -e ".[dev,torch,cluster]" $(EDITABLE)
	$(BIN)/forensix models fetch
	touch $@ $(VENV)/.installed
