/* Reads the lines of gres.conf, or of `slurmd -G`, that have Links=. Both have the same words. */
#include <string.h>

#include "live.h"

enum { MOST_GPUS = 64, MOST_INCLUDES = 8 };

/* Slurm takes a key in any letter case, spaces round its "=", and quotes round its value. */
static gp_span value_of(const char *line, const char *key)
{
    for (const char *at = line; (at = strcasestr(at, key)); at++) {
        const char *sign = at + strlen(key) + strspn(at + strlen(key), " \t");
        bool starts_word = at == line || at[-1] == ' ' || at[-1] == '\t';
        if (!starts_word || *sign != '=')
            continue;
        const char *value = sign + 1 + strspn(sign + 1, " \t\"");
        gp_span found = {value, strcspn(value, " \t\"")};
        return gp_span_is(found, "(null)") ? gp_span_of("") : found;
    }
    return gp_span_of("");
}

/* Slurm numbers a node's GPUs by the place of the -1, whatever their files and lines. */
static bool read_links(gp_span list, gres_device *device)
{
    unsigned own_places = 0;
    for (gp_span item; gp_span_next(&list, ',', &item); device->gpu_count++) {
        uint64_t links;
        if (device->gpu_count == MOST_GPUS)
            return false;
        if (gp_span_is(item, "-1")) {
            device->index = device->gpu_count;
            own_places++;
        } else if (!gp_read_count(item, &links)) {
            return false;
        } else if (links) {
            device->peers |= UINT64_C(1) << device->gpu_count;
        }
    }
    return own_places == 1;
}

static bool read_cores(gp_span list, gres_device *device)
{
    device->first_core = UINT64_MAX;
    for (gp_span range, end; gp_span_next(&list, ',', &range);)
        for (uint64_t core; gp_span_next(&range, '-', &end); device->has_cores = true) {
            if (!gp_read_count(end, &core))
                return false;
            device->first_core = gp_min(device->first_core, core);
            device->last_core = gp_max(device->last_core, core);
        }
    return true;
}

static void place_on_hosts(gres_conf *conf, gp_span list, gres_device device)
{
    GP_EACH_HOST (host, list) {
        if (!gp_map_find(&conf->cluster->by_name, host->name))
            continue;
        gres_devices *devices =
            cli_entry(&conf->by_host, conf->arena, host->name, sizeof(*devices), NULL);
        GP_APPEND(conf->arena, devices, device);
    }
}

/* slurmd does not name its node. A label from pdsh does, or a line of `slurmd -C` above. */
static const char *node_named_by(const char *line, gres_conf *conf, const char *last)
{
    gp_span label = {line, strcspn(line, ":.")};
    if (gp_map_find(&conf->cluster->by_name, label))
        return cli_copy(conf->arena, label);
    gp_span name = value_of(line, "NodeName");
    if (name.length && value_of(line, "SocketsPerBoard").length)
        return cli_copy(conf->arena, name);
    return last;
}

static void read_line(cli_input *input, const char *line, const char *node, gres_conf *conf)
{
    gp_span detection = value_of(line, "AutoDetect"), links = value_of(line, "Links");
    conf->autodetects |= detection.length && !gp_span_is_any_case(detection, "off");
    if (!links.length || !gp_span_is_any_case(value_of(line, "Name"), "gpu"))
        return;
    bool is_from_slurmd = strstr(line, "Gres Name=");
    conf->is_from_slurmd |= is_from_slurmd;
    gp_span hosts = is_from_slurmd ? gp_span_of(node) : value_of(line, "NodeName");
    gres_device device = {.type = cli_copy(conf->arena, value_of(line, "Type"))};
    if (!read_links(links, &device))
        cli_input_fail(input,
                       "Links= needs a number for each of at most %u GPUs, and -1 for this one, "
                       "such as 2,-1,0,0",
                       MOST_GPUS);
    else if (!read_cores(value_of(line, "Cores"), &device))
        cli_input_fail(input, "Cores= needs a list such as 0-15");
    else if (!hosts.length)
        GP_APPEND(conf->arena, &conf->unnamed, device);
    else if (gp_hostlist_count(hosts, &(size_t){0}) != GP_HOSTS_OK)
        cli_input_fail(input, "NodeName= needs a host list such as gpu[01-08]");
    else
        place_on_hosts(conf, hosts, device);
}

/* The next line without its comment, and with those that a backslash joins to it. */
static const char *next_line(cli_input *input, gp_arena *arena)
{
    gp_text text = gp_text_in(arena);
    for (gp_span line; cli_input_line(input, &line);) {
        line = gp_span_trim((gp_span){line.start, strcspn(line.start, "#")});
        bool goes_on = line.length && line.start[line.length - 1] == '\\';
        gp_text_add_item(&text, " ", (gp_span){line.start, line.length - goes_on});
        if (!goes_on)
            return gp_text_string(&text);
    }
    return text.bytes;
}

/* NULL for a line that is no Include. */
static const char *included_path(const char *line, const char *from, gp_arena *arena)
{
    const char *name = line + strcspn(line, " \t");
    if (!gp_span_is_any_case((gp_span){line, (size_t)(name - line)}, "Include"))
        return NULL;
    name += strspn(name, " \t");
    return *name == '/' ? name : cli_path_beside(from, name, arena);
}

cli_status gres_conf_read(const char *path, unsigned depth, gres_conf *conf)
{
    cli_input input;
    if (!cli_input_open(&input, path))
        return CLI_WRONG_CALL;
    const char *node = NULL;
    for (const char *line; (line = next_line(&input, conf->arena));) {
        const char *included = included_path(line, path, conf->arena);
        node = node_named_by(line, conf, node);
        if (!included)
            read_line(&input, line, node, conf);
        else if (depth == MOST_INCLUDES || gres_conf_read(included, depth + 1, conf) != CLI_GOOD)
            cli_input_fail(&input, "cannot include %s", GP_ESCAPED(included));
    }
    return cli_input_close(&input);
}
