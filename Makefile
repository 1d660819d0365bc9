# make            the command, the libraries and the man page, in build/
# make deps       install Debian packages: for building, and for the other goals named with it
# make demo       a trace and a flame graph of a real log
# make test       all tests; test-unit and test-real are its halves
# make sanitize   the unit tests under ASan and UBSan
# make tsan       the threads under TSan
# make fuzz       the parsers under libFuzzer
# make lint       the formatter, the linters, warnings as errors, and the layers of src/
# make bench      time against llvm-xray and uftrace
# make install    honours PREFIX and DESTDIR, as does uninstall
# make dist       a source tarball, in build/
# make deb        a Debian package, in build/

BUILD ?= build
CFLAGS ?= -O2 -g
NM ?= nm
OBJCOPY ?= objcopy
# Not $(wildcard), whose cache would miss what `make deps all` installs.
CXXABI ?= $(firstword $(realpath $(shell $(CC) -print-file-name=libc++abi.a; \
	echo /usr/lib/llvm-*/lib/libc++abi.a)) libc++abi.a)

VERSION := $(shell sed -n 's/.*TC_VERSION "\(.*\)"/\1/p' include/trieconv/api.h)
SONAME := libtrieconv.so.$(basename $(VERSION))
JOBS := $(shell nproc)

WARNINGS := -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wvla -Wstrict-prototypes \
	-Wmissing-prototypes -Wformat=2 -Wundef -Wwrite-strings
LANGUAGE := -std=c11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -Iinclude
COMPILE = $(CC) $(LANGUAGE) $(PRIVATE) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -pthread -MMD -MP
LIBRARIES := -lcapstone -ldw -lelf -liberty -lxxhash -lyajl -lyaml -lzstd -llzma -lz -lresolv -lm -pthread

# Every C file under a directory, at any depth.
sources = $(sort $(shell find $(1) -name '*.c'))
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))
LIBRARY_SOURCES := $(filter-out src/record/runtime/%,$(call sources,src))
LIBRARY_OBJECTS := $(call objects,$(LIBRARY_SOURCES))
DEMANGLER := $(BUILD)/obj/cxa_demangle.o
RECORDER_SOURCES := $(call sources,src/record/runtime src/record/protocol)
COMMAND_OBJECTS := $(call objects,$(call sources,tools/trieconv))
TEST_SOURCES := $(filter-out tests/real/% tests/faults/tsan/%,$(call sources,tests))
TEST_OBJECTS := $(call objects,$(TEST_SOURCES))
RECORDER := $(BUILD)/libtrieconv-record.so
EXAMPLES := $(patsubst docs/%.c,$(BUILD)/%,$(wildcard docs/examples/*.c))
CHECKED := $(sort $(LIBRARY_SOURCES) $(RECORDER_SOURCES)) \
	$(call sources,tools/trieconv) $(wildcard docs/examples/*.c) \
	$(wildcard tools/*.c tools/bench/*.c tools/package/*.c) $(TEST_SOURCES)
FORMATTED = $(shell find include src tools tests docs fixtures -name node_modules -prune -o \
	\( -name '*.[ch]' -o -name '*.cpp' \) -print)

.PHONY: all deps demo test test-unit test-real sanitize lint format bench clean
.DELETE_ON_ERROR:

all: $(BUILD)/trieconv $(BUILD)/libtrieconv.a $(BUILD)/$(SONAME) $(RECORDER) $(EXAMPLES)

# With `deps` among the goals, nothing is built before it is done.
AFTER_DEPS := $(filter deps,$(MAKECMDGOALS))

deps:
	tools/install-deps.sh $(filter-out deps,$(MAKECMDGOALS))

# Only the library and its tests see private headers.
$(LIBRARY_OBJECTS): PRIVATE := -Isrc -fPIC -fvisibility=hidden -fno-semantic-interposition
$(TEST_OBJECTS): PRIVATE := -Isrc -Itests

$(BUILD)/obj/%.o: %.c Makefile | $(AFTER_DEPS)
	@mkdir -p $(@D)
	$(COMPILE) -c $< -o $@

# Vectors only slow this code, which loads what it has just stored.
$(call objects,$(wildcard src/record/follow/*.c) src/formats/packed/block.c): \
	COMPILE += -fno-tree-slp-vectorize

# The assembler embeds these, which -MMD does not see.
$(BUILD)/obj/src/view/html.o: $(wildcard src/view/page.*)

$(DEMANGLER): tools/extract-demangler.sh $(realpath $(CXXABI)) | $(AFTER_DEPS)
	@mkdir -p $(@D)
	AR='$(AR)' NM='$(NM)' OBJCOPY='$(OBJCOPY)' $< '$(CXXABI)' $@

# The archive's members need distinct names, which `q` does not insist on.
$(BUILD)/libtrieconv.a: $(LIBRARY_OBJECTS) $(DEMANGLER)
	rm -f $@
	$(AR) qcs $@ $^

$(BUILD)/$(SONAME): $(LIBRARY_OBJECTS) $(DEMANGLER)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(SONAME),--exclude-libs,ALL $^ $(LIBRARIES) -o $@

# It is loaded into other people's programs, so it needs only libc and is never sanitized. Sleds
# call it with all registers live: it must use no vector register, and no memcpy of the compiler's.
RECORDER_FLAGS = -fno-sanitize=all -fno-lto -fno-stack-protector -fno-builtin -ftls-model=initial-exec \
	$(if $(filter x86_64-% aarch64-%,$(shell $(CC) -dumpmachine)),-mgeneral-regs-only)
$(RECORDER): $(RECORDER_SOURCES) $(wildcard src/record/protocol/*.h src/record/runtime/*.h) \
		include/trieconv/record.h Makefile | $(AFTER_DEPS)
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) -Isrc $(WARNINGS) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) $(RECORDER_FLAGS) -fPIC \
		-fvisibility=hidden -pthread -shared -Wl,-z,now,-z,initfirst,-z,nodelete $(RECORDER_SOURCES) -o $@

# Capstone's other machines have 75,000 pointers to relocate, which would double the time to start.
UNUSED_MACHINES := AArch64 ARM EVM M680X M68K Mips PPC Sparc SystemZ TMS320C64x XCore
X86_CAPSTONE := $(foreach machine,$(UNUSED_MACHINES),\
	-Wl,--defsym=$(machine)_global_init=0,--defsym=$(machine)_option=0) -l:libcapstone.a

$(BUILD)/trieconv: $(COMMAND_OBJECTS) $(BUILD)/libtrieconv.a
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBRARIES:-lcapstone=$(X86_CAPSTONE)) -o $@

$(EXAMPLES): $(BUILD)/examples/%: $(BUILD)/obj/docs/examples/%.o $(BUILD)/libtrieconv.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBRARIES) -o $@

$(BUILD)/unit-tests: $(TEST_OBJECTS) $(BUILD)/libtrieconv.a
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBRARIES) -lcriterion -o $@

demo: all
	tools/demo.sh $(BUILD)

test: test-unit test-real

test-unit: $(BUILD)/unit-tests $(BUILD)/trieconv $(EXAMPLES)
	TRIECONV_BUILD=$(abspath $(BUILD)) $(BUILD)/unit-tests

tests/real/node_modules: tests/real/package-lock.json | $(AFTER_DEPS)
	cd tests/real && npm ci --no-audit --no-fund
	touch $@

$(BUILD)/score: $(BUILD)/obj/tests/real/unwinding/score.o $(BUILD)/libtrieconv.a
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBRARIES) -o $@

test-real: all $(BUILD)/score tests/real/node_modules
	TRIECONV_BUILD=$(abspath $(BUILD)) node --test --test-reporter=spec tests/real/*.test.mjs

sanitize: | $(AFTER_DEPS)
	$(MAKE) -j$(JOBS) test-unit BUILD=$(BUILD)/asan \
		CFLAGS='-O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all'

# Other Python files are older than their checks.
CHECKED_PYTHON := tools/bench/record.py tools/check_layers.py

lint: tests/real/node_modules | $(AFTER_DEPS)
	cd tests/real && npx eslint .
	flake8 $(CHECKED_PYTHON)
	mypy --strict --cache-dir $(BUILD)/mypy $(CHECKED_PYTHON)
	@clang-format --dry-run --Werror $(FORMATTED)
	printf '%s\n' $(CHECKED) | xargs -P $(JOBS) -I {} \
		clang-tidy --quiet {} -- $(LANGUAGE) -Isrc -Itests $(WARNINGS) -fno-caret-diagnostics
	clang-tidy --quiet src/record/runtime/sleds_aarch64.c -- --target=aarch64-linux-gnu \
		$(LANGUAGE) -Isrc $(WARNINGS) -fno-caret-diagnostics
	$(MAKE) -j$(JOBS) all $(BUILD)/gcc/unit-tests BUILD=$(BUILD)/gcc CC=gcc CFLAGS='-O2 -Werror'
	tools/check_layers.py $(BUILD)/gcc
	$(MAKE) -j$(JOBS) all BUILD=$(BUILD)/clang CC=clang CFLAGS='-O2 -Werror'

format:
	@clang-format -i $(FORMATTED)

BENCH_TOOLS := $(BUILD)/bench/library $(BUILD)/bench/bare_json

$(BENCH_TOOLS): $(BUILD)/bench/%: $(BUILD)/obj/tools/bench/%.o $(BUILD)/libtrieconv.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBRARIES) -o $@

bench: all $(BENCH_TOOLS) $(BUILD)/score
	tools/bench/bench.py $(BUILD) $(BENCH)

clean:
	rm -rf $(BUILD)

include $(wildcard tools/*/*.mk tests/*/*.mk)

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
