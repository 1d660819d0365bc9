# Installing and packaging: see docs/install.md.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share

MAN_PAGE := $(BUILD)/trieconv.1
COMPLETION := $(BUILD)/trieconv.bash

.PHONY: install uninstall dist deb

all: $(MAN_PAGE) $(COMPLETION)

# These programs link the command's own tables, and print them in another form.
DESCRIBERS := $(BUILD)/package/man_page $(BUILD)/package/completion

$(DESCRIBERS): $(BUILD)/package/%: $(BUILD)/obj/tools/package/%.o \
		$(filter-out %/main.o,$(COMMAND_OBJECTS)) $(BUILD)/libtrieconv.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBRARIES) -o $@

$(MAN_PAGE): $(BUILD)/package/man_page tools/package/man_page_end.roff
	{ $< && cat $(lastword $^); } > $@

$(COMPLETION): $(BUILD)/package/completion tools/package/completion.bash
	{ $< && cat $(lastword $^); } > $@

INSTALLED_MAN_PAGE = $(DESTDIR)$(DATADIR)/man/man1/trieconv.1
INSTALLED_COMPLETION = $(DESTDIR)$(DATADIR)/bash-completion/completions/trieconv
INSTALLED_MANUAL = $(DESTDIR)$(DATADIR)/doc/trieconv
INSTALLED_RECORDER = $(DESTDIR)$(LIBDIR)/trieconv/$(notdir $(RECORDER))
# The command looks for the recorder here. The link lets LIBDIR be anywhere with no path compiled
# in, and lets an installed tree be moved.
RECORDER_LINK = $(DESTDIR)$(BINDIR)/../lib/$(notdir $(RECORDER))
# The manual keeps the layout of the source tree, for the sake of its links.
MANUAL := README.md tools/flight.c $(wildcard docs/*.* docs/examples/*)
UPDATE_LOADER = if [ -z '$(DESTDIR)' ] && [ "$$(id -u)" = 0 ]; then /sbin/ldconfig; fi

install: all
	install -D -t '$(DESTDIR)$(BINDIR)' $(BUILD)/trieconv
	install -D -m 644 -t '$(DESTDIR)$(LIBDIR)' $(BUILD)/libtrieconv.a $(BUILD)/$(SONAME)
	ln -sf $(SONAME) '$(DESTDIR)$(LIBDIR)/libtrieconv.so'
	install -D -m 644 $(RECORDER) '$(INSTALLED_RECORDER)'
	install -d '$(DESTDIR)$(BINDIR)/../lib'
	ln -sfr '$(INSTALLED_RECORDER)' '$(RECORDER_LINK)'
	install -D -m 644 -t '$(DESTDIR)$(INCLUDEDIR)/trieconv' include/trieconv/*.h
	sed -e 's|@LIBDIR@|$(LIBDIR)|; s|@INCLUDEDIR@|$(INCLUDEDIR)|; s|@VERSION@|$(VERSION)|' \
		tools/package/trieconv.pc.in | \
		install -D -m 644 /dev/stdin '$(DESTDIR)$(LIBDIR)/pkgconfig/trieconv.pc'
	install -D -m 644 $(MAN_PAGE) '$(INSTALLED_MAN_PAGE)'
	install -D -m 644 $(COMPLETION) '$(INSTALLED_COMPLETION)'
	for file in $(MANUAL); do install -D -m 644 $$file '$(INSTALLED_MANUAL)'/$$file || exit; done
	$(UPDATE_LOADER)

uninstall:
	rm -f '$(DESTDIR)$(BINDIR)/trieconv' '$(DESTDIR)$(LIBDIR)'/libtrieconv.* \
		'$(INSTALLED_RECORDER)' '$(RECORDER_LINK)' '$(DESTDIR)$(LIBDIR)/pkgconfig/trieconv.pc' \
		'$(INSTALLED_MAN_PAGE)' '$(INSTALLED_COMPLETION)'
	rm -rf '$(DESTDIR)$(INCLUDEDIR)/trieconv' '$(INSTALLED_MANUAL)'
	[ ! -d '$(DESTDIR)$(LIBDIR)/trieconv' ] || rmdir '$(DESTDIR)$(LIBDIR)/trieconv'
	$(UPDATE_LOADER)

dist:
	tools/package/dist.sh $(VERSION) $(BUILD)

DEB_ROOT := $(BUILD)/package/debian/trieconv

deb: all
	rm -rf $(DEB_ROOT)
	$(MAKE) install DESTDIR=$(DEB_ROOT) BINDIR=/usr/bin INCLUDEDIR=/usr/include DATADIR=/usr/share \
		LIBDIR=/usr/lib/$$(dpkg-architecture -q DEB_HOST_MULTIARCH)
	tools/package/deb.sh $(VERSION) $(DEB_ROOT) $(BUILD) $(CXXABI)
