/* gpu-policy why: what the policy means for one job. */
#include <string.h>
#include <sys/stat.h>

#include "cli/job/judged.h"
#include "cli/job/queued.h"
#include "cli/job/site.h"

typedef struct {
    gp_arena *arena;
    const char *id;        /* as it was typed */
    slurm_cluster cluster; /* empty where Slurm keeps its nodes private */
    held_job held;
    job_note note;
    const char *policy_path;
    bool policy_is_newer;
    gp_decision decision;        /* of today's policy, on the job as it came */
    const violation *allocation; /* NULL unless it runs on GPUs */
    bool waits_for_links;
    gp_names advice;
} findings;

/* What is free just now on the nodes of one candidate that take jobs. */
typedef struct {
    uint64_t idle_gpus;
    uint64_t with_room;  /* nodes with the GPUs, CPUs and memory that the job needs of each */
    uint64_t with_links; /* those of them on which enough idle GPUs are linked to each other */
} prospects;

static bool has_idle_group(const gp_node_type *type, const slurm_node *node, uint64_t gpus)
{
    for (size_t i = 0; i < type->link_count; i++)
        if (gpu_count(gpus_of_group(&type->links[i]) & ~node->used_gpus.indexes) >= gpus)
            return true;
    return type->nvlink == GP_NVLINK_ALL;
}

static uint64_t idle_of(const slurm_node *node, const gp_candidate *where)
{
    uint64_t idle = 0;
    for (size_t i = 0; i < where->part_count; i++) {
        const gp_node_gpus *gpus = where->parts[i].node_gpus;
        idle += gpus->count -
                gp_min(gpus->count, gpus_of_type(&node->used_gpus, node, gpus->gres_type));
    }
    return idle;
}

static prospects prospects_on(const gp_policy *policy, const slurm_cluster *cluster,
                              const gp_candidate *where)
{
    prospects found = {0};
    const gp_size *asked = &where->asked;
    uint64_t nodes = gp_max(asked->nodes, 1), gpus = gp_over_up(asked->gpus, nodes);
    for (const slurm_node *node = cluster->nodes.items;
         node < cluster->nodes.items + cluster->nodes.count; node++) {
        bool in_partition =
            !where->partition || gp_names_hold(&node->partitions, gp_span_of(where->partition));
        if (!node->takes_jobs || !in_partition ||
            gp_policy_host(policy, gp_span_of(node->name)) != where->node)
            continue;
        uint64_t idle = idle_of(node, where);
        bool has_room = idle >= gpus && node->used_cpus + asked->cpus / nodes <= node->cpus &&
                        node->used_memory_mib + asked->memory_mib / nodes <= node->memory_mib;
        found.idle_gpus += idle;
        found.with_room += has_room;
        found.with_links += has_room && has_idle_group(where->node, node, gpus);
    }
    return found;
}

/* Whether a job that is held to linked GPUs has none to start on, but could on unlinked ones. */
static bool prospects_wait_for_links(const gp_decision *decision, const slurm_cluster *cluster)
{
    bool has_unlinked = false;
    GP_EACH (each, decision->candidates) {
        if (each->faults)
            continue;
        prospects found = prospects_on(decision->policy, cluster, each);
        if (found.with_links >= each->asked.nodes && GP_HOLDS(decision->kept, each))
            return false;
        has_unlinked |= found.with_room >= each->asked.nodes;
    }
    return cli_has_code(decision->notices, GP_PAIR) && has_unlinked;
}

static bool is_queued(const findings *found)
{
    return !strcmp(found->held.state, "PENDING") || !strcmp(found->held.state, "RUNNING");
}

static bool is_kept(const findings *found, const gp_candidate *where)
{
    return !gp_decision_edits(&found->decision) || GP_HOLDS(found->decision.kept, where);
}

static const char *share_text(gp_size share, gp_arena *arena)
{
    return gp_format(arena, "%s and %s",
                     share.cpus == GP_NO_LIMIT ? "any CPUs" : cli_counted(arena, share.cpus, "CPU"),
                     share.memory_mib == GP_NO_LIMIT ? "any memory"
                                                     : cli_size(arena, share.memory_mib));
}

static void print_allocation(const violation *allocation, gp_arena *arena)
{
    printf("It holds %s on %s, with %s. Its share is %s.\n",
           cli_counted(arena, allocation->held.gpus, "GPU"),
           gp_host_ranges(allocation->hosts, arena), share_text(allocation->held, arena),
           share_text(allocation->share, arena));
    violation_print(allocation, arena);
}

/* GP_NO_LIMIT where that is unknown. */
static uint64_t idle_gpus(const findings *found, const gp_candidate *where)
{
    if (!found->cluster.facts)
        return GP_NO_LIMIT;
    return prospects_on(found->decision.policy, &found->cluster, where).idle_gpus;
}

static void print_place(const findings *found, const gp_candidate *where)
{
    const gp_decision *decision = &found->decision;
    gp_arena *arena = found->arena;
    printf("  %s: %s", cli_candidate_title(where, arena),
           is_kept(found, where) ? "open to it" : "kept off");
    uint64_t idle = idle_gpus(found, where);
    if (idle != GP_NO_LIMIT)
        printf("; %s idle", cli_counted(arena, idle, "GPU"));
    putchar('\n');
    if (where->asked.gpus)
        printf("    Its share there is %s.\n", share_text(where->share, arena));
    cli_print_diagnostics(decision, where, where->faults, "    ");
    if (!where->faults && !is_kept(found, where))
        puts("    It fits, but the edits that it needs elsewhere leave these nodes out.");
}

static void print_edits(const findings *found)
{
    cli_print_heading("Changed by the policy");
    if (gp_job_same(&found->note.before, &found->note.after))
        puts("  nothing is on record");
    else
        cli_print_edits(&found->note.before, &found->note.after, found->arena);
    if (found->note.by_admin)
        puts("  An admin has set its features since.");
}

static void print_findings(const findings *found)
{
    const gp_decision *decision = &found->decision;
    printf("Job %s of %s is %s", found->id, found->held.user, found->held.state);
    if (strcmp(found->held.reason, "None") != 0)
        printf(", and Slurm's reason is %s", found->held.reason);
    puts(".");
    if (found->policy_is_newer)
        printf("The policy has been saved since the job was sent, and the job keeps the edits that "
               "it got then.\n"
               "What follows is by today's %s.\n",
               found->policy_path);
    if (found->allocation)
        print_allocation(found->allocation, found->arena);
    if (found->waits_for_links)
        puts("It waits for linked GPUs, while unlinked ones are free.");
    if (decision->faults) {
        cli_print_heading("As a new job, it would have these faults");
        cli_print_diagnostics(decision, decision->nearest, decision->faults, "  ");
    }
    print_edits(found);
    if (decision->candidates.count)
        cli_print_heading("Node types");
    GP_EACH (each, decision->candidates)
        print_place(found, each);
    if (found->advice.count)
        cli_print_heading("To start sooner, send it again with");
    for (size_t i = 0; i < found->advice.count; i++)
        printf("  %s\n", found->advice.items[i]);
}

static json_t *place_json(const findings *found, const gp_candidate *where)
{
    json_t *object = cli_candidate_json(&found->decision, where);
    cli_json_set(object, "kept", json_boolean(is_kept(found, where)));
    cli_json_set(object, "idle_gpus", cli_json_count(idle_gpus(found, where)));
    return object;
}

static json_t *findings_json(const findings *found)
{
    const gp_decision *decision = &found->decision;
    const held_job *held = &found->held;
    json_t *places = cli_need(json_array());
    GP_EACH (each, decision->candidates)
        cli_json_append(places, place_json(found, each));
    return json_pack("{ss ss ss ss so sb so sb so so so so}", "job", found->id, "user", held->user,
                     "state", held->state, "reason", held->reason, "policy",
                     cli_json_string(found->policy_path), "policy_is_newer", found->policy_is_newer,
                     "allocation",
                     found->allocation ? violation_json(found->allocation) : json_null(),
                     "waits_for_links", found->waits_for_links, "faults",
                     cli_diagnostics_json(decision, decision->nearest, decision->faults), "edits",
                     cli_edits_json(&found->note.before, &found->note.after, found->arena),
                     "candidates", places, "suggestions", cli_json_names(found->advice));
}

/* A job that is held, or waits for a time, a limit or another job, starts no sooner for its size.
 */
static bool waits_for_nodes(const char *reason)
{
    static const char *const reasons[] = {"None", "Resources", "Priority", "ReqNodeNotAvail",
                                          "Nodes_required"};
    gp_span text = gp_span_of(reason);
    for (size_t i = 0; i < GP_COUNT_OF(reasons); i++)
        if (gp_span_skip(&text, reasons[i]))
            return true;
    return false;
}

static void advise(findings *found)
{
    const gp_decision *decision = &found->decision;
    if (!gp_decision_edits(decision) || decision->faults || !waits_for_nodes(found->held.reason))
        return;
    found->waits_for_links = found->held.job.flags & GP_JOB_ENFORCE_BINDING &&
                             prospects_wait_for_links(decision, &found->cluster);
    if (found->waits_for_links)
        cli_names_add(&found->advice, "--gres-flags=disable-binding", found->arena);
    const char *widening = gp_decision_widening(decision);
    if (widening)
        cli_names_add(&found->advice, widening, found->arena);
}

static const char *judge(findings *found, const gp_policy *policy, const gp_site *site)
{
    /* Slurm fills in a job's options, so its record does not show which of them a rule forbids. */
    gp_pass pass = {policy, site, found->arena, GP_SUBMISSION, .excused_options = UINT64_MAX};
    if (!is_queued(found))
        return NULL;
    uint64_t fields = UINT64_MAX;
    if (gp_is_empty(found->note.before.partition))
        fields &= ~GP_BIT(GP_FIELD_PARTITION);
    gp_job own = job_note_undo(&found->note, &found->held.job, fields, found->arena);
    pass.is_settled = !(gp_job_differences(&own, &found->held.job) & GP_GPU_FIELDS);
    found->decision = gp_decide_on(pass, &own);
    cli_need_arena(found->arena);
    if (!strcmp(found->held.state, "PENDING")) {
        advise(found);
        return NULL;
    }
    if (!found->cluster.facts)
        return NULL;
    running_jobs jobs;
    const char *why = running_jobs_ask(found->held.id, found->arena, &jobs);
    if (!why)
        found->allocation = violations_of(policy, &found->cluster, jobs, found->arena).first;
    return why;
}

static cli_status answer(const cli_call *call, findings *found, cli_policy_file *file)
{
    struct stat status;
    found->policy_path = file->path;
    found->policy_is_newer = is_queued(found) && stat(file->path, &status) == 0 &&
                             status.st_ctime > found->held.submitted;
    cli_site site;
    cli_site_start(&site, found->held.user, call->arena);
    site.cluster = found->cluster.facts;
    if (!site.cluster)
        cli_site_ask(&site);
    cli_site_apply(&site, file->policy);
    const char *why = judge(found, file->policy, &site.engine);
    if (why)
        return cli_error("%s", why);
    if (found->held.has_siblings)
        cli_note("this is the first of several; name another as %s_TASK or %s+COMPONENT", found->id,
                 found->id);
    if (cli_flag_value(call, "--json"))
        cli_json_print(findings_json(found));
    else
        print_findings(found);
    return CLI_GOOD;
}

/* slurmctld forgets a job some minutes after its end. Of these fields, only the last may hold a
 * bar. */
static bool look_up_ended(findings *found)
{
    gp_arena *arena = found->arena;
    gp_span text, row, user, state;
    if (SLURM_ASK(arena, &text, "sacct", "--allocations", "--noheader", "--parsable2",
                  "--format=User,State,AdminComment", "--jobs", found->id))
        return false;
    if (!gp_span_next(&text, '\n', &row) || !gp_span_next(&row, '|', &user) ||
        !gp_span_next(&row, '|', &state))
        return false;
    gp_span_skip(&row, "|");
    found->held = (held_job){.user = cli_printable(arena, user),
                             .state = cli_printable(arena, state),
                             .reason = "None",
                             .admin_comment = cli_printable(arena, row)};
    return !is_queued(found);
}

static const char *look_up(findings *found)
{
    gp_span text;
    const char *why = SLURM_ASK(found->arena, &text, "SLURM_TIME_FORMAT=%s", "scontrol", "--all",
                                "show", "job", found->id);
    if (!why)
        found->held = held_job_read(text, found->arena);
    else if (!look_up_ended(found))
        return gp_format(found->arena, "cannot see job %s: %s", found->id, why);
    found->note = job_note_read(found->held.admin_comment, found->arena);
    why = cluster_ask(found->arena, &found->cluster);
    if (why) {
        cli_warning("what is in use on the nodes is unknown: %s", why);
        found->cluster = (slurm_cluster){.config = gp_span_of("")};
    }
    return NULL;
}

static cli_status run(const cli_call *call)
{
    findings found = {.arena = call->arena, .decision.arena = call->arena, .id = cli_operand(call)};
    if (!gp_is_digit(*found.id) || found.id[strspn(found.id, "0123456789_+")])
        return cli_wrong_call(call, "'%s' is not a job's id, such as 12, 12_3 or 12+1",
                              GP_ESCAPED(found.id));
    const char *why = look_up(&found);
    if (why)
        return cli_error("%s", why);
    /* Only an admin on the controller can see which policy is in force; others take the file. */
    const char *path = cli_flag_value(call, "--policy");
    cli_policy_file file;
    cli_status status = cli_policy_load(
        &file, path ? path : in_force_read(&found.cluster, call->arena).copy, call->arena);
    if (status == CLI_GOOD)
        status = answer(call, &found, &file);
    return status;
}

const cli_command cli_why = {
    .name = "why",
    .operands = "JOBID",
    .summary = "show what the policy means for a job",
    .details =
        "Shows a job's share, what the policy changed in it, which node types it was kept off\n"
        "and why, whether it waits for linked GPUs, and what would let it start sooner. Anyone\n"
        "who can see the job may ask.",
    .example = "gpu-policy why 1234",
    .flags = {{"--policy", "FILE", "the policy to use, in place of the one in force"},
              {"--json", NULL, "print the same for a program"}},
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
