# make fuzz       each parser under libFuzzer, ASan and UBSan; -j2 runs two at once
#                 PARSERS='fdr json' chooses some, and FUZZ_SECONDS the time for each
#
# Corpora, logs and findings stay in $(BUILD)/fuzz. `$(BUILD)/fuzz/fuzz-fdr FILE` repeats a finding.

PARSERS ?= basic sampled fdr packed profiling yaml json folded stream map name
FUZZ_SECONDS ?= 600
FUZZ_CC ?= clang-22

FUZZ := $(BUILD)/fuzz
FUZZ_SOURCES := $(call sources,tools/fuzz)
FUZZ_RUNS := $(addprefix fuzz-,$(PARSERS))
FUZZ_BYTES_map := 16384
FUZZ_BYTES_sampled := 128
CHECKED += $(FUZZ_SOURCES)

.PHONY: fuzz fuzz-build $(FUZZ_RUNS)

fuzz: $(FUZZ_RUNS)

$(call objects,$(FUZZ_SOURCES)): PRIVATE := -Isrc

# Only a parser's comparisons tell the fuzzer what to try. Tracing the others halves its speed.
$(call objects,$(FUZZ_SOURCES) $(filter-out src/io/% src/program/% src/event/% src/formats/%,$(LIBRARY_SOURCES))): \
	CPPFLAGS += $(PAST_PARSERS)

$(BUILD)/fuzzer: $(call objects,$(FUZZ_SOURCES)) $(BUILD)/libtrieconv.a
	$(CC) $(CFLAGS) $(LDFLAGS) -fsanitize=fuzzer $^ $(LIBRARIES) -o $@

fuzz-build: $(BUILD)/trieconv
	$(MAKE) $(FUZZ)/fuzzer BUILD=$(FUZZ) CC=$(FUZZ_CC) \
		CFLAGS='-O1 -g -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all' \
		PAST_PARSERS=-fno-sanitize-coverage=trace-cmp
	tools/fuzz/seed.sh $(BUILD)/trieconv $(FUZZ_CC) $(FUZZ)/corpus

# An input of some kilobytes that takes seconds, or a large allocation, is a finding too.
$(FUZZ_RUNS): fuzz-%: fuzz-build
	ln -f $(FUZZ)/fuzzer $(FUZZ)/$@
	$(FUZZ)/$@ $(FUZZ)/corpus/$* -max_total_time=$(FUZZ_SECONDS) -timeout=10 -malloc_limit_mb=256 \
		-max_len=$(or $(FUZZ_BYTES_$*),8192) -dict=tools/fuzz/words.dict -artifact_prefix=$(FUZZ)/$*- \
		2>$(FUZZ)/$*.log || { tail -n 60 $(FUZZ)/$*.log; false; }
	@grep DONE $(FUZZ)/$*.log
