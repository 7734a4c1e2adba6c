/* Reads the lines of gres.conf, or of `slurmd -G`, that have Links=. Both have the same words. */
#include "live.h"

enum { MOST_INCLUDES = 8 };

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
        uint64_t links = 0;
        bool is_own = gp_span_is(item, "-1");
        if (device->gpu_count == GPU_SET_SIZE || (!is_own && !gp_read_count(item, &links)))
            return false;
        if (is_own && !own_places++)
            device->index = device->gpu_count;
        device->peers |= links ? GP_BIT(device->gpu_count) : 0;
    }
    return own_places == 1;
}

static bool read_cores(gp_span list, gres_device *device)
{
    device->first_core = UINT64_MAX;
    for (uint64_t first, last; list.length; device->has_cores = true) {
        if (!gp_range_next(&list, &first, &last))
            return false;
        device->first_core = gp_min(device->first_core, first);
        device->last_core = gp_max(device->last_core, last);
    }
    return true;
}

/* slurmd does not name its node. A label from pdsh does, or a line of `slurmd -C` above. */
static const char *node_named_by(const char *line, gres_conf *conf, const char *last)
{
    gp_span label = {line, strcspn(line, ":.")};
    if (gp_map_find(&conf->cluster->by_name, label))
        return cli_copy(label);
    gp_span name = value_of(line, "NodeName");
    if (name.length && value_of(line, "SocketsPerBoard").length)
        return cli_copy(name);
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
    gres_device device = {.type = cli_copy(value_of(line, "Type"))};
    if (!read_links(links, &device))
        cli_input_fail(input,
                       "Links= needs a number for each of at most %u GPUs, and -1 for this one, "
                       "such as 2,-1,0,0",
                       GPU_SET_SIZE);
    if (!read_cores(value_of(line, "Cores"), &device))
        cli_input_fail(input, "Cores= needs a list such as 0-15");
    if (hosts.length && gp_hostlist_count(hosts, &(size_t){0}) != GP_HOSTS_OK)
        cli_input_fail(input, "NodeName= needs a host list such as gpu[01-08]");
    if (!hosts.length)
        CLI_APPEND(&conf->unnamed, device);
    GP_EACH_HOST (host, hosts) {
        if (!gp_map_find(&conf->cluster->by_name, host->name))
            continue;
        gres_devices *devices = cli_entry(&conf->by_host, host->name, sizeof(*devices));
        CLI_APPEND(devices, device);
    }
}

/* The next line without its comment, and with those that a backslash joins to it. */
static const char *next_line(cli_input *input)
{
    gp_text text = cli_text();
    for (gp_span line; cli_input_line(input, &line);) {
        line = gp_span_trim(gp_span_until(&line, "#"));
        bool goes_on = line.length && line.start[line.length - 1] == '\\';
        gp_text_add_item(&text, " ", (gp_span){line.start, line.length - goes_on});
        if (!goes_on)
            return gp_text_string(&text);
    }
    return text.bytes;
}

void gres_conf_read(const char *path, unsigned depth, gres_conf *conf)
{
    cli_input input = cli_input_open(path);
    const char *node = NULL;
    for (const char *line; (line = next_line(&input));) {
        gp_span rest = gp_span_of(line), first_word = gp_span_until(&rest, " \t");
        const char *name = gp_span_trim(rest).start;
        node = node_named_by(line, conf, node);
        if (!gp_span_is_any_case(first_word, "Include"))
            read_line(&input, line, node, conf);
        else if (depth == MOST_INCLUDES)
            cli_input_fail(&input, "cannot include %s, as files nest too deeply", GP_ESCAPED(name));
        else
            gres_conf_read(*name == '/' ? name : cli_path_beside(path, name), depth + 1, conf);
    }
    cli_input_close(&input);
}
