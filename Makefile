# A front for CMake. See docs/building.md.
BUILD ?= build
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
CMAKE_FLAGS ?=
VENV := .venv
MAKEFLAGS += --no-print-directory

# In the tests, `cc` is the compiler that built the library. ArviZ fails without a cache folder.
TESTING = PATH="$(abspath $(BUILD))/compiler:$$PATH" METROLANE_CACHE="$(abspath $(BUILD))/cache" \
    XDG_CACHE_HOME="$(abspath $(BUILD))/other-caches"
PROGRAM = metrolane
CTEST = $(TESTING) ctest --test-dir $(BUILD) --parallel $(JOBS) --output-on-failure --no-tests=error
PYTEST = $(TESTING) METROLANE="$(abspath $(BUILD))/$(PROGRAM)" $(VENV)/bin/pytest -n $(JOBS)

# $(call build,CMAKE OPTIONS,TARGETS)
define build
cmake -S . -B $(BUILD) $(1) $(CMAKE_FLAGS)
cmake --build $(BUILD) --parallel $(JOBS) $(if $(2),--target $(2))
endef

.PHONY: all deps demo test-programs test test-slow test-clang test-arm64 sanitize sanitize-threads fuzz \
    docs lint format clean

all:
	$(call build,-DMETRO_TESTS=OFF)

deps:
	@scripts/install-packages build python

demo:
	@scripts/install-packages build
	@$(MAKE) all
	rm -rf $(BUILD)/demo-run
	$(BUILD)/metrolane sample examples/demo/challenger.stan examples/demo/challenger.json \
	    --seed 1986 -o $(BUILD)/demo-run
	$(BUILD)/metrolane report $(BUILD)/demo-run

test-programs:
	@scripts/install-packages build python test mpi
	$(call build,-DMETRO_TESTS=ON)

test: $(VENV)/ready test-programs
	@scripts/install-packages test-tools
	$(CTEST) $(CTEST_FLAGS)
	$(PYTEST) -m "not slow" $(PYTEST_FLAGS)

test-slow: $(VENV)/ready test-programs
	@scripts/install-packages readers
	$(PYTEST) -m slow $(PYTEST_FLAGS)

test-clang:
	@scripts/install-packages clang
	@$(MAKE) test BUILD=build-clang CMAKE_FLAGS="$(CMAKE_FLAGS) -DCMAKE_C_COMPILER=clang"

# What is left out would need an arm64 Python or MPI, or starts arm64 programs of its own.
ARM64_OPTIONS = -DCMAKE_TOOLCHAIN_FILE=cmake/arm64.cmake -DMETRO_TESTS=ON -DMETRO_MPI=OFF \
    -DARM64_LIBRARIES="$(abspath $(BUILD))/libraries"
test-arm64: override BUILD = build-arm64
test-arm64: PROGRAM = emulated/metrolane
test-arm64: $(VENV)/ready
	@scripts/install-packages build arm64 test-tools
	test -d $(BUILD)/libraries/usr || scripts/arm64-libraries $(BUILD)/libraries
	$(call build,$(ARM64_OPTIONS))
	$(CTEST) $(CTEST_FLAGS)
	$(PYTEST) --ignore tests/python -m "not native and not slow" $(PYTEST_FLAGS)

# Python can load a sanitized module only if the runtime comes first, and does not free all it owns.
SANITIZED = -DCMAKE_C_COMPILER=clang -DCMAKE_BUILD_TYPE=Sanitized -DMETRO_TESTS=ON -DMETRO_MPI=OFF
MEMORY_CHECKS = address,undefined
sanitize: override BUILD = build-sanitize
sanitize: $(VENV)/ready
	@scripts/install-packages build python test test-tools clang
	$(call build,$(SANITIZED) -DMETRO_SANITIZE=$(MEMORY_CHECKS))
	$(CTEST) $(CTEST_FLAGS)
	$(PYTEST) --ignore tests/python -m "not unsanitized and not slow" $(PYTEST_FLAGS)
	LD_PRELOAD="$$(clang -print-file-name=libclang_rt.asan-$$(uname -m).so)" \
	    ASAN_OPTIONS=detect_leaks=0 $(PYTEST) tests/python -m "not unsanitized and not slow" $(PYTEST_FLAGS)

THREADED = api_threads api_ranks ir_lanes ir_parts run_run stats_check stats_long_chains \
    toolchain_build
sanitize-threads: override BUILD = build-threads
sanitize-threads: export TSAN_OPTIONS = halt_on_error=1
sanitize-threads: $(VENV)/ready
	@scripts/install-packages build python test clang
	$(call build,$(SANITIZED) -DMETRO_SANITIZE=thread,metrolane $(THREADED))
	$(CTEST) -R "^($$(echo $(THREADED) | tr ' ' '|'))$$"
	$(PYTEST) tests/cli --ignore tests/cli/test_mpi.py -m "not slow" \
	    -k "interrupt or threads or progress"

# make fuzz SECONDS=600 TARGETS=data. The seconds are processor time, for each target.
SECONDS ?= 60
TARGETS ?= $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
fuzz: override BUILD = build-fuzz
fuzz:
	@scripts/install-packages build python clang fuzz
	cmake -S . -B $(BUILD) -DCMAKE_C_COMPILER=clang -DCMAKE_BUILD_TYPE=Fuzz -DCMAKE_C_FLAGS="-O1 -g1" \
	    -DMETRO_TESTS=OFF -DMETRO_FUZZ=ON -DMETRO_SANITIZE=address,undefined $(CMAKE_FLAGS)
	cmake --build $(BUILD) --parallel $(JOBS) --target metrolane $(TARGETS:%=fuzz_%)
	METROLANE_CC=clang python3 tests/fuzz/campaign.py $(BUILD) $(SECONDS) $(TARGETS)

docs: $(VENV)/ready test-programs
	$(VENV)/bin/python scripts/man_page.py $(BUILD)/metrolane
	$(VENV)/bin/python scripts/list_functions.py
	$(TESTING) METROLANE="$(abspath $(BUILD))/metrolane" $(VENV)/bin/python tests/docs/refresh.py

C_FILES = $(shell find include src python tests bench examples -name '*.[ch]' -o -name '*.cpp')
R_FILES = $(shell find scripts tests bench examples -name '*.R')

lint: $(VENV)/ready
	@scripts/install-packages build python test mpi lint
	@echo clang-format; clang-format --dry-run --Werror $(C_FILES)
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/ruff check
	$(VENV)/bin/mypy
	Rscript scripts/lint.R $(R_FILES)
	$(VENV)/bin/python scripts/check_layers.py .
	$(VENV)/bin/python scripts/list_functions.py --check
	cmake -S . -B $(BUILD) -DMETRO_TESTS=ON $(CMAKE_FLAGS)
	@echo clang-tidy; $(VENV)/bin/python scripts/tidy.py $(BUILD) $(filter %.c,$(C_FILES))

format: $(VENV)/ready
	@scripts/install-packages lint
	@clang-format -i $(C_FILES)
	$(VENV)/bin/ruff format

clean:
	rm -rf build build-*/ $(VENV)

$(VENV)/ready: scripts/requirements.txt
	@scripts/install-packages python
	@echo "Installing into $(VENV):" $$(grep -v "^#" $<)
	python3 -m venv $(VENV)
	$(VENV)/bin/pip install --disable-pip-version-check --quiet --no-compile -r $<
	touch $@
