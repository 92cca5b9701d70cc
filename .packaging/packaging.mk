# The ways in which the build leaves the checkout: install, deb and dist.

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
VERSION := $(shell sed -n 's/^.define PAIMON_VERSION "\(.*\)"/\1/p' engine/include/paimonlite/paimon_base.h)
INSTALLED := $(BUILD)/paimon.so $(BUILD)/libpaimonlite.so $(BUILD)/public/libpaimonlite.a

.PHONY: install deb dist

# One object in which only the public names are global, so that ours cannot clash with a program's.
$(BUILD)/public/libpaimonlite.a: $(ENGINE_OBJECTS)
	@mkdir -p $(@D)
	@$(LD) -r $^ -o $(@D)/paimonlite.o
	@objcopy --localize-hidden $(@D)/paimonlite.o
	@$(AR) rcs $@ $(@D)/paimonlite.o

# ldconfig skips names that lack "lib", so paimon.so is a link to a file that has it. That file is
# not libpaimon.so, which is Paimon C++.
install: $(INSTALLED)
	install -d $(DESTDIR)$(LIBDIR)/pkgconfig $(DESTDIR)$(INCLUDEDIR)/paimonlite
	install -m 755 $(BUILD)/paimon.so $(DESTDIR)$(LIBDIR)/libsqlite-paimon.so
	ln -sf libsqlite-paimon.so $(DESTDIR)$(LIBDIR)/paimon.so
	install -m 755 $(BUILD)/libpaimonlite.so $(DESTDIR)$(LIBDIR)/$(SONAME)
	ln -sf $(SONAME) $(DESTDIR)$(LIBDIR)/libpaimonlite.so
	install -m 644 $(BUILD)/public/libpaimonlite.a $(DESTDIR)$(LIBDIR)
	install -m 644 engine/include/paimonlite/*.h $(DESTDIR)$(INCLUDEDIR)/paimonlite
	sed -e 's|@PREFIX@|$(PREFIX)|; s|@LIBDIR@|$(LIBDIR)|; s|@INCLUDEDIR@|$(INCLUDEDIR)|' \
		-e 's|@VERSION@|$(VERSION)|; s|@LIBS@|$(filter -l%,$(LIBS))|' \
		.packaging/paimonlite.pc.in > $(DESTDIR)$(LIBDIR)/pkgconfig/paimonlite.pc
	if [ -z "$(DESTDIR)" ] && [ "$$(id -u)" = 0 ]; then ldconfig; fi

deb: $(INSTALLED)
	rm -rf $(BUILD)/deb
	$(MAKE) install DESTDIR=$(BUILD)/deb PREFIX=/usr LIBDIR=/usr/lib/$$(dpkg-architecture -qDEB_HOST_MULTIARCH)
	.packaging/deb $(BUILD)/deb $(VERSION) $(BUILD)

# Debian has no static CRoaring or cJSON, and its static bzip2 cannot go into a shared object. So
# those three are compiled here.
# Snappy brings a few pieces of libstdc++. libc comes first, since it has ldexp too.
DIST := $(BUILD)/dist
SOURCES := $(BUILD)/sources
COMPILED_HERE := $(SOURCES)/croaring.o $(SOURCES)/bzip2.o $(SOURCES)/cjson.o
# The engine's references to these are weak, and would not draw them out of their archives.
WEAKLY_USED := snappy_compress lzma_stream_decoder lzma_code lzma_lzma_preset lzma_stream_buffer_encode
DIST_LIBS := $(COMPILED_HERE) -Wl,--as-needed \
	-Wl,-Bstatic $(filter-out -lroaring -lcjson -lm,$(filter -l%,$(LIBS))) \
	$(addprefix -u ,$(WEAKLY_USED)) -lsnappy -llzma \
	-lstdc++ -Wl,-Bdynamic -static-libgcc -lc -lm
DIST_FLAGS := -s -Wl,--gc-sections
COMPILE_THEIRS = $(CC) -O2 -w -fPIC -ffunction-sections -nostdlib -r -o $@
CARRIED := libzstd-dev liblz4-dev libsnappy-dev zlib1g-dev libbz2-dev liblzma-dev libxxhash-dev libroaring-dev \
	libcjson-dev

dist: $(DIST)/paimon.so $(DIST)/libpaimonlite.so $(DIST)/paimon-python.so $(DIST)/THIRD-PARTY-NOTICES

$(SOURCES)/croaring:
	.packaging/source croaring $@

# One after another, since they share apt's lists.
$(SOURCES)/bzip2: | $(SOURCES)/croaring
	.packaging/source bzip2 $@

$(SOURCES)/cjson: | $(SOURCES)/bzip2
	.packaging/source cjson $@

# Without ENABLE_LOCALES, cJSON refuses "1.5" in a host whose locale has a decimal comma.
$(SOURCES)/cjson.o: | $(SOURCES)/cjson
	$(COMPILE_THEIRS) -DENABLE_LOCALES $|/cJSON.c

$(SOURCES)/croaring.o: | $(SOURCES)/croaring
	$(COMPILE_THEIRS) -I$|/include $$(find $|/src -name '*.c')

$(SOURCES)/bzip2.o: | $(SOURCES)/bzip2
	$(COMPILE_THEIRS) $(patsubst %,$|/%.c,blocksort bzlib compress crctable decompress huffman randtable)

$(DIST)/paimon.so: $(MODULE_INPUTS) $(COMPILED_HERE)
	@mkdir -p $(@D)
	@echo "LD $@"
	@$(LINK_MODULE) $(DIST_FLAGS) $(DIST_LIBS) -o $@

$(DIST)/libpaimonlite.so: $(LIBRARY_INPUTS) $(COMPILED_HERE)
	@mkdir -p $(@D)
	@echo "LD $@"
	@$(LINK_LIBRARY) $(DIST_FLAGS) $(DIST_LIBS) -o $@

$(DIST)/paimon-python.so: $(BUILD)/paimon-python.so
	@mkdir -p $(@D)
	@strip $< -o $@

$(DIST)/THIRD-PARTY-NOTICES:
	@mkdir -p $(@D)
	@for package in $(CARRIED); do \
		printf '==== %s\n\n' $$package && cat /usr/share/doc/$$package/copyright && echo || exit 1; \
	done > $@.new
	@mv $@.new $@
