# make tsan       the tests that run several workers, under TSan

.PHONY: tsan

# The calls that tests/faults/inject.c stands between.
WRAPPED_CALLS := pread64 pwrite64 writev mkostemp64 rename pthread_create
$(BUILD)/unit-tests $(BUILD)/worker-tests: private LIBRARIES += $(WRAPPED_CALLS:%=-Wl,--wrap=%)

# Its malloc must end in a tail call: LeakSanitizer excuses the dynamic loader by the caller's address.
$(BUILD)/obj/tests/faults/inject.o: COMPILE += -O2

WORKER_TEST_OBJECTS := $(call objects,tests/support/test.c tests/support/encode.c \
	$(addprefix tests/faults/,workers.c job.c inject.c tsan/main.c))
$(WORKER_TEST_OBJECTS): PRIVATE := -Isrc -Itests

$(BUILD)/worker-tests: $(WORKER_TEST_OBJECTS) $(BUILD)/libtrieconv.a
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBRARIES) -o $@

tsan: | $(AFTER_DEPS)
	$(MAKE) -j$(JOBS) $(BUILD)/tsan/worker-tests $(BUILD)/tsan/trieconv BUILD=$(BUILD)/tsan \
		CPPFLAGS=-Itests/faults/tsan CFLAGS='-O1 -g -fsanitize=thread'
	TSAN_OPTIONS=halt_on_error=1 TRIECONV_BUILD=$(abspath $(BUILD)/tsan) $(BUILD)/tsan/worker-tests
