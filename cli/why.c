/* gpu-policy why: what the policy means for one job. */
#include "cli/job/job.h"

typedef struct {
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
    uint64_t idle_gpus;  /* GP_NO_LIMIT where the nodes are unknown */
    uint64_t with_room;  /* nodes with the GPUs, CPUs and memory that the job needs of each */
    uint64_t with_links; /* those of them on which enough idle GPUs are linked to each other */
} prospects;

static bool has_idle_group(const gp_node_type *type, const slurm_node *node, uint64_t gpus)
{
    GP_EACH_OF (group, type->links, type->link_count)
        if (gpu_count(gpus_of_group(group) & ~node->used_gpus.indexes) >= gpus)
            return true;
    return type->nvlink == GP_NVLINK_ALL;
}

static prospects prospects_on(const findings *job, const gp_candidate *where)
{
    prospects found = {.idle_gpus = job->cluster.facts ? 0 : GP_NO_LIMIT};
    const gp_size *asked = &where->asked;
    uint64_t nodes = gp_max(asked->nodes, 1), gpus = gp_over_up(asked->gpus, nodes);
    GP_EACH_OF (node, job->cluster.nodes.items, job->cluster.nodes.count) {
        bool in_partition =
            !where->partition || gp_names_hold(&node->partitions, gp_span_of(where->partition));
        if (!node->takes_jobs || !in_partition ||
            gp_policy_host(job->decision.policy, gp_span_of(node->name)) != where->node)
            continue;
        uint64_t idle = 0;
        GP_EACH_OF (part, where->parts, where->part_count) {
            uint32_t used = gpus_of_type(&node->used_gpus, node, part->node_gpus->gres_type);
            idle += part->node_gpus->count - gp_min(part->node_gpus->count, used);
        }
        bool has_room = idle >= gpus && node->used_cpus + asked->cpus / nodes <= node->cpus &&
                        node->used_memory_mib + asked->memory_mib / nodes <= node->memory_mib;
        found.idle_gpus += idle;
        found.with_room += has_room;
        found.with_links += has_room && has_idle_group(where->node, node, gpus);
    }
    return found;
}

/* Whether a job that is held to linked GPUs has none to start on, but could on unlinked ones. */
static bool waits_for_links(const findings *job)
{
    const gp_decision *decision = &job->decision;
    bool has_unlinked = false;
    GP_EACH (each, decision->candidates) {
        if (each->faults)
            continue;
        prospects found = prospects_on(job, each);
        if (found.with_links >= each->asked.nodes && GP_HOLDS(decision->kept, each))
            return false;
        has_unlinked |= found.with_room >= each->asked.nodes;
    }
    return gp_diagnostic_find(decision->notices, GP_PAIR) && has_unlinked;
}

static bool is_queued(const findings *found)
{
    return !strcmp(found->held.state, "PENDING") || !strcmp(found->held.state, "RUNNING");
}

static bool is_kept(const findings *found, const gp_candidate *where)
{
    return !gp_decision_edits(&found->decision) || GP_HOLDS(found->decision.kept, where);
}

static const char *share_text(gp_size share)
{
    return cli_format("%s and %s",
                      share.cpus == GP_NO_LIMIT ? "any CPUs" : cli_counted(share.cpus, "CPU"),
                      share.memory_mib == GP_NO_LIMIT ? "any memory" : cli_size(share.memory_mib));
}

static void print_place(const findings *found, const gp_candidate *where)
{
    printf("  %s: %s", cli_candidate_title(where),
           is_kept(found, where) ? "open to it" : "kept off");
    uint64_t idle = prospects_on(found, where).idle_gpus;
    if (idle != GP_NO_LIMIT)
        printf("; %s idle", cli_counted(idle, "GPU"));
    putchar('\n');
    if (where->asked.gpus)
        printf("    Its share there is %s.\n", share_text(where->share));
    cli_print_lines("    ", cli_diagnostic_lines(&found->decision, where, where->faults, ""));
    if (!where->faults && !is_kept(found, where))
        puts("    It fits, but the edits that it needs elsewhere leave these nodes out.");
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
    const violation *given = found->allocation;
    if (given) {
        printf("It holds %s on %s, with %s. Its share is %s.\n",
               cli_counted(given->held.gpus, "GPU"), cli_ranges(given->hosts),
               share_text(given->held), share_text(given->share));
        violation_print(given);
    }
    if (found->waits_for_links)
        puts("It waits for linked GPUs, while unlinked ones are free.");
    cli_print_section("As a new job, it would have these faults",
                      cli_diagnostic_lines(decision, decision->nearest, decision->faults, ""));
    cli_print_heading("Changed by the policy");
    cli_print_edits(&found->note.before, &found->note.after, "nothing is on record");
    if (found->note.by_admin)
        puts("  An admin has set its features since.");
    if (decision->candidates.count)
        cli_print_heading("Node types");
    GP_EACH (each, decision->candidates)
        print_place(found, each);
    cli_print_section("To start sooner, send it again with", found->advice);
}

static json_t *findings_json(const findings *found)
{
    const gp_decision *decision = &found->decision;
    const held_job *held = &found->held;
    json_t *places = json_array();
    GP_EACH (each, decision->candidates)
        cli_json_append(places, cli_json_set(cli_candidate_json(decision, each), "kept",
                                             JSON(is_kept(found, each)), "idle_gpus",
                                             JSON(prospects_on(found, each).idle_gpus)));
    return CLI_OBJECT("job", JSON(found->id), "user", JSON(held->user), "state", JSON(held->state),
                      "reason", JSON(held->reason), "policy", JSON(found->policy_path),
                      "policy_is_newer", JSON(found->policy_is_newer), "allocation",
                      found->allocation ? violation_json(found->allocation) : json_null(),
                      "waits_for_links", JSON(found->waits_for_links), "faults",
                      cli_diagnostics_json(decision, decision->nearest, decision->faults), "edits",
                      cli_edits_json(&found->note.before, &found->note.after), "candidates", places,
                      "suggestions", JSON(found->advice));
}

static void advise(findings *found)
{
    /* One that is held, or waits for a time, a limit or a job, starts no sooner for its size. */
    static const char *const lacks_nodes[] = {"None", "Resources", "Priority", "ReqNodeNotAvail",
                                              "Nodes_required"};
    const gp_decision *decision = &found->decision;
    if (!gp_decision_edits(decision) || decision->faults ||
        !CLI_STARTS_WITH_ANY(gp_span_of(found->held.reason), lacks_nodes))
        return;
    found->waits_for_links =
        found->held.job.flags & GP_JOB_ENFORCE_BINDING && waits_for_links(found);
    if (found->waits_for_links)
        CLI_APPEND(&found->advice, "--gres-flags=disable-binding");
    const char *widening = gp_decision_widening(decision);
    if (widening)
        CLI_APPEND(&found->advice, widening);
}

static void judge(findings *found, const gp_policy *policy, const gp_site *site)
{
    /* Slurm fills in a job's options, so its record does not show which of them a rule forbids. */
    gp_pass pass = {policy, site, &cli_arena, GP_SUBMISSION, .excused_options = UINT64_MAX};
    uint64_t fields = UINT64_MAX;
    if (gp_is_empty(found->note.before.partition))
        fields &= ~GP_BIT(GP_FIELD_PARTITION);
    gp_job own = job_note_undo(&found->note, &found->held.job, fields);
    pass.is_settled = !(gp_job_differences(&own, &found->held.job) & GP_GPU_FIELDS);
    found->decision = gp_decide_on(pass, &own);
    cli_need_arena(&cli_arena);
    if (!strcmp(found->held.state, "PENDING")) {
        advise(found);
    } else if (found->cluster.facts) {
        violation_report report = violations_of(policy, &found->cluster, found->held.id);
        found->allocation = report.jobs.count ? report.jobs.items : NULL;
    }
}

/* slurmctld soon forgets a job that has ended. Of these fields, only the last may hold a bar. */
static bool look_up_ended(findings *found)
{
    gp_span text, row, user, state;
    if (SLURM_ASK(&text, "sacct", "--allocations", "--noheader", "--parsable2",
                  "--format=User,State,AdminComment", "--jobs", found->id))
        return false;
    if (!gp_span_next(&text, '\n', &row) || !gp_span_next(&row, '|', &user) ||
        !gp_span_next(&row, '|', &state))
        return false;
    gp_span_skip(&row, "|");
    found->held = (held_job){.user = cli_printable(user),
                             .state = cli_printable(state),
                             .reason = "None",
                             .admin_comment = cli_printable(row)};
    return !is_queued(found);
}

static cli_status run(void)
{
    findings found = {.decision.arena = &cli_arena, .id = cli_operand()};
    if (!cli_is_job_id(found.id))
        cli_wrong_call("'%s' is not a job's id, such as 12, 12_3 or 12+1", GP_ESCAPED(found.id));
    gp_span text;
    const char *why =
        SLURM_ASK(&text, "SLURM_TIME_FORMAT=%s", "scontrol", "--all", "show", "job", found.id);
    if (!why)
        found.held = held_job_read(text);
    else if (!look_up_ended(&found))
        cli_fail("cannot see job %s: %s", found.id, why);
    found.note = job_note_read(found.held.admin_comment);

    cli_site *site = cli_site_of(found.held.user);
    if (cluster_try(&found.cluster))
        found.cluster = (slurm_cluster){0};
    site->cluster = found.cluster.facts;

    /* Only an admin on the controller can see which policy is in force; others take the file. */
    const char *path = cli_flag("--policy");
    cli_policy_file *file = cli_policy_load(path ? path : in_force_read(found.cluster.config).copy);
    cli_policy_fit(file->policy, site, true);
    struct stat status;
    found.policy_path = file->path;
    if (is_queued(&found)) {
        found.policy_is_newer =
            stat(file->path, &status) == 0 && status.st_ctime > found.held.submitted;
        judge(&found, file->policy, &site->engine);
    }
    if (found.held.has_siblings)
        cli_note("this is the first of several; name another as %s_TASK or %s+COMPONENT", found.id,
                 found.id);
    if (cli_flag("--json"))
        cli_json_print(findings_json(&found));
    else
        print_findings(&found);
    return CLI_GOOD;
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
