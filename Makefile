# make            the three programs, in build/
# make run        the demo
# make test       every test; `make check T=unit/host` runs one, SANITIZE=1 adds ASan and UBSan
# make lint       clang-format, clang-tidy, cppcheck and shellcheck; FILES=... narrows it

VERSION := 0.1.0
BUILD := build$(if $(SANITIZE),/sanitize)
JOBS := -j$(shell nproc)

BASE_PACKAGES := glib-2.0 jansson
CONSOLE_PACKAGES := $(BASE_PACKAGES) ncursesw readline libcurl libcrypto libssl
ENGINE_PACKAGES := $(BASE_PACKAGES) libevent libevent_openssl libcurl sqlite3 openssl libpsl \
	libidn2 libseccomp yaml-0.1
WORKER_PACKAGES := $(BASE_PACKAGES) javascriptcoregtk-4.1 libseccomp
TEST_PACKAGES := $(CONSOLE_PACKAGES) $(ENGINE_PACKAGES) cmocka vterm
libs = $(shell pkg-config --libs $(1))
ENGINE_LIBS = $(call libs,$(ENGINE_PACKAGES)) -lhttp_parser -lm
TEST_LIBS = $(call libs,$(TEST_PACKAGES)) -lhttp_parser -lm

# Asked one at a time, so that the console builds where the engine's libraries are missing.
INCLUDES := $(patsubst -I%,-isystem%,$(sort $(shell for p in glib-2.0 javascriptcoregtk-4.1; \
	do pkg-config --cflags-only-I $$p 2>/dev/null; done)))
DEFINES := -I. -D_GNU_SOURCE -DNCURSES_WIDECHAR=1 -DCORDON_VERSION='"$(VERSION)"' $(INCLUDES)
WARNINGS := -Wall -Wextra -Werror -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes \
	-Wwrite-strings -Wvla -Wno-missing-field-initializers
ifdef SANITIZE
CFLAGS := -O0 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
else
CFLAGS ?= -O2 -g1
HARDENING := -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2 -fstack-protector-strong -fstack-clash-protection
endif
COMPILE = $(CCACHE) $(CC) -std=c17 -pthread -fPIE -ffunction-sections -fdata-sections \
	$(DEFINES) $(WARNINGS) $(HARDENING) $(CPPFLAGS) $(CFLAGS)
LINK = $(CC) -pthread -pie -Wl,--as-needed,--gc-sections,-z,relro,-z,now $(CFLAGS) $(LDFLAGS)
CCACHE := $(shell command -v ccache)

sources = $(sort $(shell find $(1) -name '*.c' 2>/dev/null))
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))
WORKER_SOURCES := $(call sources,engine/worker/process)
ENGINE_SOURCES := $(filter-out engine/main.c $(WORKER_SOURCES),$(call sources,engine))
CONSOLE_SOURCES := $(filter-out tui/main.c,$(call sources,tui views client))
TEST_SOURCES := $(wildcard tests/*/*_test.c)
TESTS := $(patsubst tests/%_test.c,%,$(TEST_SOURCES))
PROGRAMS := $(BUILD)/cordon $(BUILD)/cordond $(BUILD)/cordon-worker

.PHONY: all console run test check test-programs clean
.DELETE_ON_ERROR:
.SECONDARY:

all: $(PROGRAMS)
console: $(BUILD)/cordon

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) -MMD -MP -c -o $@ $<

# The compiler does not report the files that EMBED_FILE pulls in.
$(foreach pair,$(shell grep -rs --include='*.c' '^EMBED_FILE' tui views client engine | \
	sed -E 's/^([^:]*)\.c:.*"(.*)".*/\1.o:\2/'),$(eval $(BUILD)/obj/$(pair)) \
	$(eval $(BUILD)/obj/$(firstword $(subst :, ,$(pair))): CCACHE :=))

$(BUILD)/base.a: $(call objects,$(call sources,base))
$(BUILD)/engine.a: $(call objects,$(ENGINE_SOURCES))
$(BUILD)/console.a: $(call objects,$(CONSOLE_SOURCES))
$(BUILD)/support.a: $(call objects,$(call sources,tests/support))
$(BUILD)/%.a:
	@mkdir -p $(@D)
	@rm -f $@
	$(AR) qcsTP $@ $^

$(BUILD)/cordon: $(BUILD)/obj/tui/main.o $(BUILD)/console.a $(BUILD)/base.a
	$(LINK) -o $@ $^ $(call libs,$(CONSOLE_PACKAGES)) -lm

$(BUILD)/cordond: $(BUILD)/obj/engine/main.o $(BUILD)/engine.a $(BUILD)/base.a
	$(LINK) -o $@ $^ $(ENGINE_LIBS)

$(BUILD)/cordon-worker: $(call objects,$(WORKER_SOURCES)) $(BUILD)/engine.a $(BUILD)/base.a
	$(LINK) -o $@ $^ $(call libs,$(WORKER_PACKAGES)) -lm

# A unit test links the side that it includes, since both sides have a type for the same thing.
side = $(if $(shell grep -lE 'include "(tui|views|client)/' $(1)),console,engine)
.SECONDEXPANSION:
$(BUILD)/tests/%: $(BUILD)/obj/tests/%.o $(BUILD)/support.a \
		$$(if $$(shell grep -lE 'include "(tui|views|client|engine)/' tests/$$*.c),$(BUILD)/$$(call side,tests/$$*.c).a) \
		$(BUILD)/base.a
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ $(TEST_LIBS)

test-programs: $(TESTS:%=$(BUILD)/tests/%_test)

T ?= $(TESTS)
check: all $(T:%=$(BUILD)/tests/%_test)
	@tests/run $(T:%=$(BUILD)/tests/%_test)

# The recipes start a new make, which sees the packages that were just installed.
run:
	@mk/need build
	@$(MAKE) -s $(JOBS) all
	@$(BUILD)/cordon demo

test:
	@mk/need test
	@$(MAKE) -s $(JOBS) check

clean:
	rm -rf build

include mk/*.mk
-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
