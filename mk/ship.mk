PREFIX ?= /usr/local
ROOT = $(DESTDIR)$(PREFIX)
RELEASE := cordon-$(VERSION)

# SOURCE:DESTINATION, beneath PREFIX.
CONSOLE_FILES := $(BUILD)/cordon:bin/cordon \
	share/man/cordon.1:share/man/man1/cordon.1 \
	share/man/cordonrc.5:share/man/man5/cordonrc.5 \
	share/cordonrc:share/cordon/cordonrc \
	share/completions/cordon.bash:share/bash-completion/completions/cordon \
	share/completions/_cordon:share/zsh/vendor-completions/_cordon \
	share/completions/cordon.fish:share/fish/vendor_completions.d/cordon.fish \
	$(foreach page,README.md $(wildcard docs/*),$(page):share/doc/cordon/$(page))
ENGINE_FILES := $(BUILD)/cordond:bin/cordond \
	$(BUILD)/cordon-worker:libexec/cordon/cordon-worker \
	$(BUILD)/cordond.service:lib/systemd/user/cordond.service \
	share/man/cordond.1:share/man/man1/cordond.1 \
	$(foreach file,$(shell find share/demo share/prometheus share/openapi.json -type f 2>/dev/null), \
		$(file):$(file:share/%=share/cordon/%))

install_files = for pair in $(1); do \
	from=$${pair%%:*}; mode=644; [ ! -x "$$from" ] || mode=755; \
	install -D -m $$mode "$$from" "$(ROOT)/$${pair\#*:}" || exit; done

# A package build stages its files, and must not change the machine.
need_unless_staged = $(if $(DESTDIR),,mk/need $(1))

.PHONY: install install-console uninstall dist deb

install-console:
	@$(call need_unless_staged,console)
	@$(MAKE) -s $(JOBS) console
	@$(call install_files,$(CONSOLE_FILES))

install:
	@$(call need_unless_staged,build)
	@$(MAKE) -s $(JOBS) all
	@sed 's|@PREFIX@|$(PREFIX)|' share/packaging/cordond.service.in >$(BUILD)/cordond.service
	@$(call install_files,$(CONSOLE_FILES) $(ENGINE_FILES))

uninstall:
	@for pair in $(CONSOLE_FILES) $(ENGINE_FILES); do rm -f "$(ROOT)/$${pair#*:}"; done
	@for folder in share/cordon share/doc/cordon libexec/cordon; do \
		[ ! -d "$(ROOT)/$$folder" ] || find "$(ROOT)/$$folder" -type d -empty -delete; done

dist:
	@mkdir -p build
	git archive --prefix=$(RELEASE)/ -o build/$(RELEASE).tar.gz HEAD

deb: dist
	@mk/need deb
	rm -rf build/deb && mkdir build/deb
	tar -xzf build/$(RELEASE).tar.gz -C build/deb
	cp -R share/packaging/debian build/deb/$(RELEASE)
	cd build/deb/$(RELEASE) && dpkg-buildpackage --build=binary --no-sign --jobs=auto
	lintian --fail-on error,warning build/deb/*.changes

.PHONY: picture
picture: all $(BUILD)/tests/picture/picture
	tests/isolate $(BUILD)/tests/picture/picture >$(BUILD)/console.svg
	mv $(BUILD)/console.svg docs/console.svg
