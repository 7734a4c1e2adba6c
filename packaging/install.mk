# make install, make uninstall. Neither touches slurm.conf or a site's policy.
# One part alone: install-controller, install-client or install-command.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man
DOCDIR ?= $(DATADIR)/doc/slurm-gpu-policy
SCHEMADIR ?= $(DATADIR)/slurm-gpu-policy
COMPLETIONDIR ?= $(DATADIR)/bash-completion/completions
INSTALL ?= install
LOWDOWN ?= lowdown

# Slurm's own plugins show where it looks. /usr/local is first, as it is for the compiler.
SLURM_OWN_PLUGIN = $(firstword $(wildcard $(foreach prefix,$(or $(SLURM_PREFIX),/usr/local /usr), \
    $(foreach folder,lib64/slurm lib/slurm lib/slurm-wlm lib/*/slurm lib/*/slurm-wlm, \
        $(prefix)/$(folder)/auth_munge.so))))
SLURM_PLUGINDIR = $(patsubst %/,%,$(dir $(SLURM_OWN_PLUGIN)))

# Ours join them, but a private PREFIX holds everything: then PluginDir has to name it.
system_wide = $(SLURM_PREFIX)$(filter /usr /usr/local,$(PREFIX:/=))
PLUGINDIR ?= $(or $(if $(system_wide),$(SLURM_PLUGINDIR)),$(or $(SLURM_PREFIX),$(PREFIX))/lib/slurm)

MANUAL := $(wildcard README.md CHANGELOG.md docs/*.md docs/*.svg docs/*.png docs/*/*.svg)
EXAMPLES := $(wildcard examples/*)
MAN_PAGES := gpu-policy.1 gpu_policy.json.5 job_submit_gpu_policy.8

.PHONY: man install install-controller install-client install-command uninstall

# The archive from `make dist` holds finished pages in man/, so that it needs no lowdown.
MAN_FOLDER := $(or $(wildcard man),$(BUILD)/man)

man: $(addprefix $(MAN_FOLDER)/,$(MAN_PAGES))

$(BUILD)/man/gpu-policy.1: docs/command.md
$(BUILD)/man/gpu_policy.json.5: docs/policy.md
$(BUILD)/man/job_submit_gpu_policy.8: docs/install.md
$(addprefix $(BUILD)/man/,$(MAN_PAGES)): packaging/man-page
	@command -v $(LOWDOWN) >/dev/null || { echo 'Making manual pages needs lowdown.' >&2; exit 1; }
	@mkdir -p $(@D)
	LOWDOWN='$(LOWDOWN)' packaging/man-page $(@F) $(VERSION) <$(filter %.md,$^) >$@

# An install from a clone goes on without them.
HAS_MAN := $(or $(wildcard man),$(shell command -v $(LOWDOWN)))
man_page = $(if $(HAS_MAN),$(MAN_FOLDER)/$(1))
man_target = $(DESTDIR)$(MANDIR)/man$(subst .,,$(suffix $(1)))/$(1)
install_man = $(if $(HAS_MAN),$(INSTALL) -D -m 644 $(call man_page,$(1)) '$(call man_target,$(1))', \
    @echo 'Left out the manual page $(1): making it needs lowdown.' >&2)

# `install` replaces the file, not its contents, so a running slurmctld keeps the code it mapped.
define install_plugin
$(INSTALL) -D -m 644 $(1) '$(DESTDIR)$(PLUGINDIR)/$(notdir $(1))'
@[ '$(PLUGINDIR)' = '$(SLURM_PLUGINDIR)' ] || \
    echo 'For Slurm to find $(notdir $(1)), add $(PLUGINDIR) to PluginDir in slurm.conf.' >&2
endef

install: install-controller install-client install-command

install-controller: $(CONTROLLER_PLUGIN) $(call man_page,job_submit_gpu_policy.8)
	$(call install_plugin,$(CONTROLLER_PLUGIN))
	$(call install_man,job_submit_gpu_policy.8)

install-client: $(CLIENT_PLUGIN)
	$(call install_plugin,$(CLIENT_PLUGIN))

install-command: $(COMMAND) $(call man_page,gpu-policy.1) $(call man_page,gpu_policy.json.5)
	$(INSTALL) -D -m 755 $(COMMAND) '$(DESTDIR)$(BINDIR)/gpu-policy'
	$(INSTALL) -D -m 644 packaging/gpu-policy.bash '$(DESTDIR)$(COMPLETIONDIR)/gpu-policy'
	$(INSTALL) -D -m 644 -t '$(DESTDIR)$(SCHEMADIR)' docs/gpu_policy.schema.json
	$(INSTALL) -D -m 644 -t '$(DESTDIR)$(DOCDIR)/examples' $(EXAMPLES)
	for page in $(MANUAL); do $(INSTALL) -D -m 644 $$page '$(DESTDIR)$(DOCDIR)'/$$page || exit; done
	$(call install_man,gpu-policy.1)
	$(call install_man,gpu_policy.json.5)

uninstall:
	$(RM) '$(DESTDIR)$(PLUGINDIR)/$(notdir $(CONTROLLER_PLUGIN))' \
	    '$(DESTDIR)$(PLUGINDIR)/$(notdir $(CLIENT_PLUGIN))' '$(DESTDIR)$(BINDIR)/gpu-policy' \
	    '$(DESTDIR)$(COMPLETIONDIR)/gpu-policy' '$(DESTDIR)$(SCHEMADIR)/gpu_policy.schema.json' \
	    $(foreach page,$(MAN_PAGES),'$(call man_target,$(page))')
	for file in $(MANUAL) $(EXAMPLES); do $(RM) '$(DESTDIR)$(DOCDIR)'/$$file || exit; done
	for folder in '$(DOCDIR)/examples' '$(DOCDIR)/docs' '$(DOCDIR)' '$(SCHEMADIR)'; do \
	    [ ! -d '$(DESTDIR)'"$$folder" ] || rmdir --ignore-fail-on-non-empty '$(DESTDIR)'"$$folder"; \
	done
