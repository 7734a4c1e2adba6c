/* Whether Slurm loads our plugins, and whether it still will at its next start. */
#include "drift.h"
#include "plugin/common/marker.h"

static const struct {
    const char *file, *effect;
} plugins[] = {
    {"job_submit_gpu_policy.so", "slurmctld will not start with it"},
    {"cli_filter_gpu_policy.so", "sbatch and srun will fail with it"},
};

static const char *version_text(uint32_t number)
{
    return cli_format("%u.%02u.%u", SLURM_VERSION_MAJOR(number), SLURM_VERSION_MINOR(number),
                      SLURM_VERSION_MICRO(number));
}

/* Of the Slurm commands on this host, less any "-0rc1"; NULL where they do not answer. */
static const char *installed_slurm_version(void)
{
    gp_span said, name;
    if (SLURM_ASK(&said, "scontrol", "--version") || !gp_span_next(&said, ' ', &name))
        return NULL;
    said = gp_span_trim(said);
    return cli_copy((gp_span){said.start, strspn(said.start, "0123456789.")});
}

/* What a plugin was built for: "" for one of ours with no marker, NULL for another file. */
static const char *plugin_slurm_version(gp_span file)
{
    static const char start[] = MARKER_START, type[] = "/gpu_policy";
    const char *marker = memmem(file.start, file.length, start, strlen(start));
    if (!marker)
        return memmem(file.start, file.length, type, sizeof(type)) ? "" : NULL;
    const char *number = marker + strlen(start);
    size_t length = gp_min((size_t)(file.start + file.length - number), sizeof("0x180b05"));
    return version_text((uint32_t)strtoul(cli_copy((gp_span){number, length}), NULL, 0));
}

/* The first in PluginDir, as for Slurm. NULL where this host has none: it may be a login node. */
static const char *find_plugin(gp_span folders, const char *name)
{
    for (gp_span folder; gp_span_next(&folders, ':', &folder);) {
        const char *path = cli_format("%s/%s", cli_copy(folder), name);
        if (access(path, R_OK) == 0)
            return path;
    }
    return NULL;
}

/* The Slurm on disk is the one that will load the files on disk, whichever is running now. */
static gp_names misfits_in(gp_span folders, const char *slurm)
{
    gp_names misfits = {0};
    for (size_t i = 0; slurm && i < GP_COUNT_OF(plugins); i++) {
        const char *path = find_plugin(folders, plugins[i].file);
        gp_span file;
        if (!path || gp_file_read(path, &cli_arena, &file))
            continue;
        const char *built_for = plugin_slurm_version(file);
        if (gp_same_text(built_for, slurm))
            continue;
        const char *what = "is from an older gpu-policy, which does not say what Slurm it was "
                           "built for, nor follow the cluster";
        if (!built_for)
            what = cli_format("is not a Slurm plugin: %s", plugins[i].effect);
        else if (*built_for)
            what = cli_format("was built for Slurm %s, but %s is installed: %s", built_for, slurm,
                              plugins[i].effect);
        cli_names_printf(&misfits, "%s %s; build and install it again", cli_safe(path), what);
    }
    return misfits;
}

void drift_in_plugins(const drift_check *check)
{
    gp_span config = check->cluster->config;
    plugin_list loaded = scontrol_plugins(config, "JobSubmitPlugins");
    if (!loaded.has_ours)
        drift_warning(check, NULL, NULL,
                      "no job is judged until slurm.conf has gpu_policy in JobSubmitPlugins");
    else if (loaded.after_ours.count)
        drift_warning(
            check, NULL, NULL,
            "%s can change a job after it was judged; put gpu_policy last in JobSubmitPlugins",
            GP_ESCAPED(cli_joined(loaded.after_ours)));

    const gp_policy *policy = check->policy;
    size_t at = 0;
    while (at < policy->rule_count &&
           !(policy->rules[at].values[GP_SET_ADJUST].number & GP_BIT(GP_ADJUST_CPUS)))
        at++;
    if (at < policy->rule_count && !scontrol_plugins(config, "CliFilterPlugins").has_ours)
        drift_warning(check, NULL, NULL,
                      "rules[%zu] adjusts cpus, so a job's `srun -c` with the old figure fails, or "
                      "hangs until the time limit; add CliFilterPlugins=gpu_policy to slurm.conf",
                      at);

    gp_slurm_quirks running = {0};
    cli_read_release(scontrol_setting(config, "SLURM_VERSION"), &running);
    if (running.release > GP_NEWEST_RELEASE)
        drift_warning(check, NULL, NULL,
                      "Slurm %s is untested, and is taken to allocate as %s does; look for a newer "
                      "gpu-policy",
                      cli_release(running.release), cli_release(GP_NEWEST_RELEASE));

    gp_names misfits = misfits_in(scontrol_setting(config, "PluginDir"), installed_slurm_version());
    for (size_t i = 0; i < misfits.count; i++)
        drift_error(check, NULL, NULL, "%s", misfits.items[i]);
}

/* PluginDir as slurm.conf itself has it, for when no controller can say. */
static gp_span written_plugin_folders(void)
{
    const char *path = getenv("SLURM_CONF");
    if (gp_is_empty(path))
        path = cli_path_beside(GP_POLICY_PATH, "slurm.conf");
    gp_span conf, folders = gp_span_of("");
    gp_file_read(path, &cli_arena, &conf);
    for (gp_span line; gp_span_next(&conf, '\n', &line);)
        if (gp_span_is_any_case(gp_span_trim(gp_span_until(&line, "=")), "PluginDir") &&
            gp_span_skip(&line, "="))
            folders = gp_span_until(&line, "#");
    return gp_span_trim(folders);
}

void drift_hint_at_upgrade(void)
{
    const char *slurm = installed_slurm_version();
    const char *ours = version_text(SLURM_VERSION_NUMBER);
    gp_names misfits = misfits_in(written_plugin_folders(), slurm);
    for (size_t i = 0; i < misfits.count; i++)
        cli_note("%s", misfits.items[i]);
    if (slurm && !misfits.count && !gp_same_text(slurm, ours))
        cli_note("Slurm here is %s, but gpu-policy was built for %s, and slurmctld does not start "
                 "with a plugin built for another release: build and install it again",
                 slurm, ours);
}
