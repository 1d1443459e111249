# A front for CMake. See docs/building.md.
BUILD ?= build
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
CMAKE_FLAGS ?=
VENV := .venv
PYTEST = METROLANE="$(abspath $(BUILD))/metrolane" METROLANE_CACHE="$(abspath $(BUILD))/cache" \
    $(VENV)/bin/pytest -n $(JOBS)
MAKEFLAGS += --no-print-directory

.PHONY: all deps demo test sanitize fuzz lint format clean

all:
	cmake -S . -B $(BUILD) -DMETRO_TESTS=$(if $(WITH_TESTS),ON,OFF) $(CMAKE_FLAGS)
	cmake --build $(BUILD) --parallel $(JOBS)

deps:
	@scripts/install-packages build python

demo:
	@scripts/install-packages build
	@$(MAKE) all
	rm -rf $(BUILD)/demo-run
	$(BUILD)/metrolane sample examples/demo/challenger.stan examples/demo/challenger.json \
	    --seed 1986 -o $(BUILD)/demo-run
	$(BUILD)/metrolane report $(BUILD)/demo-run

test: $(VENV)/ready
	@scripts/install-packages build python test mpi
	@$(MAKE) all WITH_TESTS=1
	ctest --test-dir $(BUILD) --parallel $(JOBS) --output-on-failure --no-tests=error
	$(PYTEST) $(PYTEST_FLAGS)

# Python can load a sanitized module only if the runtime comes first, and does not free all it owns.
sanitize: override BUILD = build-sanitize
sanitize:
	@$(MAKE) test BUILD=$(BUILD) PYTEST_FLAGS="--ignore tests/python -m 'not unsanitized'" \
	    CMAKE_FLAGS="$(CMAKE_FLAGS) -DMETRO_SANITIZE=address,undefined"
	LD_PRELOAD="$$($(CC) -print-file-name=libasan.so) $$($(CC) -print-file-name=libubsan.so)" \
	    ASAN_OPTIONS=detect_leaks=0 $(PYTEST) tests/python -m "not unsanitized"

# make fuzz SECONDS=600 TARGETS=data. The seconds are processor time, for each target.
SECONDS ?= 60
TARGETS ?= $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
fuzz: override BUILD = build-fuzz
fuzz:
	@scripts/install-packages build python fuzz
	cmake -S . -B $(BUILD) -DCMAKE_C_COMPILER=clang -DCMAKE_BUILD_TYPE=Fuzz -DCMAKE_C_FLAGS="-O1 -g1" \
	    -DMETRO_TESTS=OFF -DMETRO_FUZZ=ON -DMETRO_SANITIZE=address,undefined $(CMAKE_FLAGS)
	cmake --build $(BUILD) --parallel $(JOBS) --target metrolane $(TARGETS:%=fuzz_%)
	METROLANE_CC=clang python3 tests/fuzz/campaign.py $(BUILD) $(SECONDS) $(TARGETS)

C_FILES = $(shell find include src python tests bench examples -name '*.[ch]' -o -name '*.cpp')

lint: $(VENV)/ready
	@scripts/install-packages build python test mpi lint
	@echo clang-format; clang-format --dry-run --Werror $(C_FILES)
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/ruff check
	$(VENV)/bin/mypy
	$(VENV)/bin/python scripts/check_layers.py src
	$(VENV)/bin/python scripts/list_functions.py --check
	cmake -S . -B $(BUILD) -DMETRO_TESTS=ON $(CMAKE_FLAGS)
	@echo clang-tidy; $(VENV)/bin/python scripts/tidy.py $(BUILD) $(filter %.c,$(C_FILES))

format: $(VENV)/ready
	@scripts/install-packages lint
	@clang-format -i $(C_FILES)
	$(VENV)/bin/ruff format

clean:
	rm -rf build build-sanitize build-fuzz $(VENV)

$(VENV)/ready: scripts/requirements.txt
	@scripts/install-packages python
	@echo "Installing into $(VENV):" $$(grep -v "^#" $<)
	python3 -m venv $(VENV)
	$(VENV)/bin/pip install --disable-pip-version-check --quiet -r $<
	touch $@
