# B="gate exec" picks sections. `make soak` is the half-hour one.
PEERS := build/peers
BENCH := $(BUILD)/tests/bench/bench

.PHONY: bench soak
bench:
	@mk/need bench
	@$(MAKE) -s $(JOBS) all $(BENCH) $(PEERS)/installed
	@PATH="$(CURDIR)/$(PEERS)/node_modules/.bin:$$PATH:/usr/sbin" tests/isolate $(BENCH) $(B)

soak:
	@$(MAKE) -s bench B=soak

$(PEERS)/installed:
	@command -v npm >/dev/null || mk/need npm
	npm install --silent --prefix $(PEERS) deno@2.9.6 @anthropic-ai/sandbox-runtime@0.0.78
	@touch $@

$(BENCH): $(call objects,$(call sources,tests/bench)) $(BUILD)/support.a $(BUILD)/engine.a \
		$(BUILD)/base.a
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ $(TEST_LIBS)
