/* Reads each option's value the way the clients do. */
#include "client.h"

#include <string.h>

#include "policy/slurm/notation.h"

enum { LARGEST_INT = INT32_MAX - 1, LARGEST_LISTED_NODES = 16383 };

/* Takes the number that `text` starts with. As for strtol, blanks and a plus may lead it. */
static bool take_number(gp_span *text, uint64_t *number)
{
    gp_span digits = gp_span_trim(*text);
    gp_span_take(text, (size_t)(digits.start - text->start));
    gp_span_skip(text, "+");
    return gp_take_count(text, number);
}

static bool read_int(gp_span text, uint32_t least, uint32_t *value)
{
    uint64_t number;
    if (!take_number(&text, &number) || text.length || number < least || number > LARGEST_INT)
        return false;
    *value = (uint32_t)number;
    return true;
}

/* Node counts and the parts of -B may end in "k" or "m". */
static bool take_scaled(gp_span *text, uint32_t *value)
{
    uint64_t number;
    if (!take_number(text, &number) || number > LARGEST_INT)
        return false;
    if (gp_span_skip(text, "k") || gp_span_skip(text, "K"))
        number <<= 10;
    else if (gp_span_skip(text, "m") || gp_span_skip(text, "M"))
        number <<= 20;
    *value = (uint32_t)number;
    return number <= LARGEST_INT;
}

bool gp_option_read_memory(gp_span text, uint64_t *mib)
{
    uint64_t number;
    if (!take_number(&text, &number) || number > INT64_MAX)
        return false;
    unsigned power = text.length ? gp_unit_power(text) : 2;
    if (!power || power > 4 || text.length > 2)
        return false;
    unsigned shift = power == 1 ? 0 : 10 * (power - 2);
    *mib = power == 1 ? (number + 1023) / 1024 : number << shift;
    return number <= (uint64_t)INT64_MAX >> shift;
}

static bool read_memory(gp_client_state *state, gp_option option, gp_span text)
{
    gp_job *job = state->job;
    uint64_t mib;
    if (!gp_option_read_memory(text, &mib))
        return false;
    if (option == GP_OPT_MEM_PER_GPU)
        state->mem_per_gpu_mib = mib;
    else if (!mib)
        job->flags |= GP_JOB_ALL_MEMORY;
    else if (option == GP_OPT_MEM)
        job->mem_per_node_mib = mib;
    else
        job->mem_per_cpu_mib = mib;
    return true;
}

/* "1,2,4", or "2-8:2", which stops short of 8. The hook sees only the least and the most. */
static bool read_node_counts(gp_span rest, gp_job *job)
{
    job->min_nodes = UINT32_MAX;
    for (gp_span item; gp_span_next(&rest, ',', &item);) {
        uint64_t first, last, step = 1;
        if (!take_number(&item, &first))
            return false;
        last = first;
        if (gp_span_skip(&item, "-") && !take_number(&item, &last))
            return false;
        bool stepped = gp_span_skip(&item, ":");
        if (stepped && !take_number(&item, &step))
            return false;
        if (item.length || !step || last < first + stepped || last > LARGEST_LISTED_NODES)
            return false;
        last -= stepped;
        last -= (last - first) % step;
        job->min_nodes = first < job->min_nodes ? (uint32_t)first : job->min_nodes;
        job->max_nodes = last > job->max_nodes ? (uint32_t)last : job->max_nodes;
    }
    return job->min_nodes <= job->max_nodes;
}

static bool read_nodes(gp_client_state *state, gp_span text)
{
    gp_job *job = state->job;
    state->nodes_set = true;
    if (strpbrk(text.start, ",:"))
        return state->quirks->client.has_node_count_lists && read_node_counts(text, job);
    job->min_nodes = 1;
    if (text.start[0] != '-' && !take_scaled(&text, &job->min_nodes))
        return false;
    job->max_nodes = job->min_nodes;
    if (gp_span_skip(&text, "-") && !take_scaled(&text, &job->max_nodes))
        return false;
    return !gp_span_trim(text).length && (!job->max_nodes || job->max_nodes >= job->min_nodes);
}

/* -B sockets:cores:threads, in which a part may be "*", a range, or left out. */
static bool read_layout(gp_client_state *state, gp_span text)
{
    gp_job *job = state->job;
    uint32_t *parts[] = {&job->sockets_per_node, &job->cores_per_socket, &job->threads_per_core};
    state->layout_set = true;
    for (size_t i = 0; i < GP_COUNT_OF(parts); i++) {
        uint32_t least = 0, most;
        bool any = !text.length || text.start[0] == ':' || gp_span_skip(&text, "*");
        if (!any && (!take_scaled(&text, &least) ||
                     (gp_span_skip(&text, "-") && !take_scaled(&text, &most))))
            return false;
        if (text.length && !gp_span_skip(&text, ":"))
            return false;
        if (!*parts[i])
            *parts[i] = least;
    }
    return true;
}

/* A hint either yields to the options that lay out a node, or wipes them out. */
static bool read_hint(gp_client_state *state, gp_span rest)
{
    const char *const *values = state->options->values;
    gp_job *job = state->job;
    bool names_threads = values[GP_OPT_NTASKS_PER_CORE] || values[GP_OPT_THREADS_PER_CORE] ||
                         values[GP_OPT_EXTRA_NODE_INFO];
    bool names_sockets = values[GP_OPT_SOCKETS_PER_NODE] || values[GP_OPT_CORES_PER_SOCKET];
    if (names_threads || (names_sockets && state->quirks->client.hint_yields_to_sockets))
        return true;
    bool any = false;
    job->sockets_per_node = job->cores_per_socket = 0;
    for (gp_span hint; gp_span_next(&rest, ',', &hint); any = true) {
        job->threads_per_core = !gp_span_is_any_case(hint, "multithread");
        if (gp_span_is_any_case(hint, "compute_bound"))
            job->cores_per_socket = 0;
        else if (gp_span_is_any_case(hint, "memory_bound"))
            job->cores_per_socket = 1;
        else if (job->threads_per_core && !gp_span_is_any_case(hint, "nomultithread"))
            return false;
    }
    return any;
}

static bool is_one_of(gp_span word, const char *list)
{
    gp_span rest = gp_span_of(list);
    for (gp_span item; gp_span_next(&rest, ' ', &item);)
        if (item.length == word.length && !strncasecmp(item.start, word.start, word.length))
            return true;
    return false;
}

static bool read_gres_flags(gp_job *job, gp_span rest)
{
    const uint32_t both = GP_JOB_ENFORCE_BINDING | GP_JOB_DISABLE_BINDING;
    for (gp_span flag; gp_span_next(&rest, ',', &flag);) {
        if (gp_span_is_any_case(flag, "enforce-binding"))
            job->flags |= GP_JOB_ENFORCE_BINDING;
        else if (gp_span_is_any_case(flag, "disable-binding"))
            job->flags |= GP_JOB_DISABLE_BINDING;
        else if (!is_one_of(flag,
                            "allow-task-sharing multiple-tasks-per-sharing one-task-per-sharing"))
            return false;
    }
    return (job->flags & both) != both;
}

static bool read_exclusive(gp_client_state *state, gp_span text)
{
    if (!text.length || is_one_of(text, "exclusive allocation"))
        state->job->flags |= GP_JOB_EXCLUSIVE;
    else if (is_one_of(text, "topo") && state->quirks->client.has_blocks)
        state->job->flags |= GP_JOB_EXCLUSIVE_TOPO;
    else if (is_one_of(text, "user mcs"))
        state->job->flags |= GP_JOB_EXCLUSIVE_USER;
    else
        return is_one_of(text, "oversubscribe");
    return true;
}

/* Only "plane=2" and "arbitrary" bear on a job's size. */
static bool read_distribution(gp_client_state *state, gp_span text)
{
    gp_span method = gp_span_until(&text, "=:,");
    gp_job_set_number(state->job, GP_FIELD_ARBITRARY, is_one_of(method, "arbitrary hostfile"));
    if (!is_one_of(method, "plane") || !gp_span_skip(&text, "="))
        return true;
    return read_int(text, 1, &state->job->plane_size);
}

static bool read_value(gp_client_state *state, gp_option option, gp_span text)
{
    uint32_t spared;
    gp_field field = gp_option_rows[option].field;
    switch (option) {
    case GP_OPT_GRES_FLAGS:
        return read_gres_flags(state->job, text);
    case GP_OPT_NODES:
        return read_nodes(state, text);
    case GP_OPT_EXTRA_NODE_INFO:
        return read_layout(state, text);
    case GP_OPT_HINT:
        return read_hint(state, text);
    case GP_OPT_MEM:
    case GP_OPT_MEM_PER_CPU:
    case GP_OPT_MEM_PER_GPU:
        return read_memory(state, option, text);
    case GP_OPT_EXCLUSIVE:
        return read_exclusive(state, text);
    case GP_OPT_DISTRIBUTION:
        return read_distribution(state, text);
    case GP_OPT_SWITCHES: /* "2@10:00" also says how long to wait for so few */
        return read_int(gp_span_until(&text, "@"), 1, &state->job->switches);
    case GP_OPT_SEGMENT:
        return read_int(text, 0, &state->job->segment) && state->job->segment < UINT16_MAX - 1;
    case GP_OPT_CORE_SPEC:
    case GP_OPT_THREAD_SPEC:
        return read_int(text, option == GP_OPT_THREAD_SPEC, &spared);
    case GP_OPT_TIME:
        return gp_read_minutes(text, &state->job->minutes);
    case GP_OPT_CPUS_PER_GPU:
        return read_int(text, 1, &state->cpus_per_gpu);
    default:
        return field < GP_FIRST_COUNT_FIELD ||
               read_int(text, 1, &state->job->counts[field - GP_FIRST_COUNT_FIELD]);
    }
}

const char *gp_client_read_values(gp_client_state *state)
{
    for (gp_option option = 0; option < GP_OPTION_COUNT; option++) {
        const char *value = state->options->values[option];
        if (!value)
            continue;
        state->job->flags |= gp_option_rows[option].flag;
        if (!read_value(state, option, gp_span_of(value)))
            return gp_client_invalid(state, option);
    }
    const gp_job *job = state->job;
    if (state->quirks->client.refuses_idle_options && job->threads_per_core &&
        job->tasks_per_core > job->threads_per_core)
        return "--ntasks-per-core cannot be more than --threads-per-core";
    return NULL;
}
