FILES ?= $(shell find base client engine tests tui views -name '*.[ch]' 2>/dev/null)
LINT_SOURCES = $(filter %.c,$(wildcard $(FILES)))
SCRIPTS = $(shell grep -rlsE '^\#!.*(ba)?sh$$' .ci mk share tests)

.PHONY: lint
lint:
	clang-format --dry-run -Werror $(wildcard $(FILES))
	mk/layers
	shellcheck $(SCRIPTS)
	cppcheck --quiet $(JOBS) --std=c11 --library=gtk,posix --enable=warning,performance,portability \
		--inline-suppr --error-exitcode=1 -I. -DCORDON_VERSION='"0"' --include=mk/cppcheck.h \
		$(filter-out tests/%,$(LINT_SOURCES)) base/version.c
	printf '%s\n' $(LINT_SOURCES) | xargs -P$$(nproc) -n4 sh -c \
		'clang-tidy --quiet "$$@" -- -std=c17 -fno-caret-diagnostics $$0' '$(filter-out -DCORDON%,$(DEFINES)) -DCORDON_VERSION="0"'
