# Plain `make` only builds. CC, CFLAGS, CPPFLAGS, LDFLAGS and LDLIBS are the caller's.

VERSION := 1.2.0
BUILD ?= build

# A Slurm under its own prefix: make SLURM_PREFIX=/opt/slurm
SLURM_PREFIX ?=
# Where the command and the client plugin look when no policy lies beside slurm.conf.
POLICY_PATH ?= $(dir $(or $(wildcard $(or $(SLURM_PREFIX),/usr/local)/etc/slurm.conf),/etc/slurm/))gpu_policy.json

CFLAGS ?= -O2 -g -fstack-protector-strong
PKG_CONFIG ?= pkg-config
JANSSON_CFLAGS := $(shell $(PKG_CONFIG) --cflags jansson 2>/dev/null)
JANSSON_LIBS := $(shell $(PKG_CONFIG) --libs jansson 2>/dev/null || echo -ljansson)

WARNINGS := -Wall -Wextra -Wpedantic -Wshadow -Wformat=2 -Wstrict-prototypes \
            -Wmissing-prototypes -Wwrite-strings -Wvla
ALL_CPPFLAGS = -I. -D_GNU_SOURCE -DGP_VERSION='"$(VERSION)"' -DGP_POLICY_PATH='"$(POLICY_PATH)"' \
               $(if $(SLURM_PREFIX),-isystem $(SLURM_PREFIX)/include) $(JANSSON_CFLAGS) $(CPPFLAGS)
ALL_CFLAGS = -std=c11 -fPIC -fno-semantic-interposition -pthread $(WARNINGS) $(CFLAGS)
ALL_LDFLAGS = -pthread -Wl,-z,relro,-z,noexecstack $(LDFLAGS)
ALL_LDLIBS = $(JANSSON_LIBS) $(LDLIBS)

objects = $(patsubst %.c,$(BUILD)/%.o,$(1))
ENGINE := $(BUILD)/libgpu_policy.a
CLIENT_SOURCES := $(wildcard plugin/cli_filter*.c)
CONTROLLER_SOURCES := $(filter-out $(CLIENT_SOURCES),$(wildcard plugin/*.c plugin/*/*.c))
COMMAND_SOURCES := $(wildcard cli/*.c cli/*/*.c)
CONTROLLER_PLUGIN := $(BUILD)/job_submit_gpu_policy.so
CLIENT_PLUGIN := $(BUILD)/cli_filter_gpu_policy.so
COMMAND := $(BUILD)/gpu-policy

.PHONY: all clean FORCE
.DELETE_ON_ERROR:

all: $(CONTROLLER_PLUGIN) $(CLIENT_PLUGIN) $(COMMAND)

# -MD lists system headers too, and this stamp holds the flags and Slurm's release, so that a
# Slurm upgrade or another prefix never leaves a stale plugin behind.
$(BUILD)/flags: FORCE
	@mkdir -p $(@D)
	@{ printf '%s\n' $(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) $(ALL_LDFLAGS); \
	   echo SLURM_VERSION_NUMBER | $(CC) $(ALL_CPPFLAGS) -E -P -include slurm/slurm_version.h -; \
	 } >$@.new || { echo "Slurm's headers are missing: install them, or set SLURM_PREFIX" >&2; exit 1; }
	@cmp -s $@.new $@ && rm $@.new || mv $@.new $@

$(BUILD)/%.o: %.c $(BUILD)/flags
	@mkdir -p $(@D)
	$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -MD -MP -c -o $@ $<

$(ENGINE): $(call objects,$(wildcard policy/*/*.c))
	$(RM) $@
	$(AR) qcs $@ $^

$(CONTROLLER_PLUGIN): $(call objects,$(CONTROLLER_SOURCES)) $(ENGINE)
$(CLIENT_PLUGIN): $(call objects,$(CLIENT_SOURCES)) $(ENGINE)
$(CONTROLLER_PLUGIN) $(CLIENT_PLUGIN): plugin/exports.map
	$(CC) -shared $(ALL_CFLAGS) $(ALL_LDFLAGS) -Wl,--version-script=plugin/exports.map \
	    -o $@ $(filter %.o,$^) $(ENGINE) $(ALL_LDLIBS)

$(COMMAND): $(call objects,$(COMMAND_SOURCES) plugin/users/name_service.c) $(ENGINE)
	$(CC) $(ALL_CFLAGS) $(ALL_LDFLAGS) -o $@ $^ $(ALL_LDLIBS)

clean:
	$(RM) -r $(BUILD)

include $(wildcard packaging/*.mk tests/*.mk)
-include $(wildcard $(BUILD)/*/*.d $(BUILD)/*/*/*.d)
