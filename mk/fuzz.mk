# Each tests/fuzz/NAME_fuzz.c runs for FUZZ_SECONDS; F=NAME picks some.
F ?= $(patsubst tests/fuzz/%_fuzz.c,%,$(wildcard tests/fuzz/*_fuzz.c))
FUZZ_SECONDS ?= 600

.PHONY: fuzz fuzz-all
fuzz:
	@mk/need fuzz
	@$(MAKE) -s $(JOBS) fuzz-all BUILD=build/fuzz CC=clang HARDENING= WARNINGS= \
		CFLAGS='-O1 -g1 -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all'

fuzz-all: $(F:%=fuzz-one-%)

$(BUILD)/tests/fuzz/%: LDFLAGS += -fsanitize=fuzzer
fuzz-one-%: $(BUILD)/tests/fuzz/%_fuzz
	@mkdir -p $<.corpus
	@G_SLICE=always-malloc G_DEBUG=fatal-criticals tests/isolate $< -max_total_time=$(FUZZ_SECONDS) \
		-timeout=20 -artifact_prefix=$<- $<.corpus $(wildcard tests/fuzz/$*.seeds) >$<.log 2>&1 || \
		{ tail -n 40 $<.log; exit 1; }
	@echo "$*: $$(tail -n 1 $<.log)"
