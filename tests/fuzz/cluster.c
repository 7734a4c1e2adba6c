/* What the command reads of a cluster: scontrol, squeue, saved facts and nvidia-smi. */
#include "cli/job/queued.h"
#include "cli/topology/node.h"
#include "fuzz.h"
#include "tests/unit/sample.h"

static void read_nodes(gp_span text, gp_arena *arena)
{
    slurm_nodes nodes = scontrol_read_nodes(text, arena);
    scontrol_plugins(text, "JobSubmitPlugins", arena);
    for (size_t i = 0; i < nodes.count; i++) {
        REQUIRE(nodes.items[i].gpus.total <= GP_MAX_GPUS_PER_NODE);
        REQUIRE(nodes.items[i].threads_per_core > 0);
    }
}

/* Whatever reads as a cluster can be adopted, and written so that it reads again. */
static void read_facts(gp_span text, gp_arena *arena)
{
    static const char discovering[] = "{\"version\": 1, \"discover\": true}";
    const char *why;
    const gp_cluster *cluster = gp_cluster_read(text, arena, &why);
    REQUIRE(cluster || fuzz_is_printable(why, false));
    if (!cluster)
        return;
    gp_findings findings = {0};
    gp_policy *policy = gp_policy_load(discovering, strlen(discovering), &findings);
    REQUIRE(gp_policy_adopt_cluster(policy, cluster));
    gp_policy_free(policy);
    gp_findings_free(&findings);
    gp_text written = gp_text_in(arena);
    gp_text_add_cluster(&written, cluster);
    REQUIRE(gp_cluster_read(gp_span_of(written.bytes), arena, &why));
}

static void read_held_job(gp_span text, gp_arena *arena)
{
    held_job held = held_job_read(text, arena);
    REQUIRE(fuzz_is_printable(held.user, false) && fuzz_is_printable(held.reason, false));
    job_note note = job_note_read(held.admin_comment, arena);
    job_note_undo(&note, &held.job, UINT64_MAX, arena);
}

static void read_jobs(gp_span text, gp_arena *arena)
{
    running_jobs jobs = running_jobs_read(text, "@", arena);
    running_jobs_read_parts(text, "@", jobs, jobs.count == 1, arena);
}

static void read_matrix(gp_span text, gp_arena *arena)
{
    static const cpu_shape known[] = {{0},
                                      {.cpus = 12, .sockets = 2},
                                      {.threads_per_core = 2},
                                      {.sockets = 1},
                                      {.by_socket = true}};
    gpu_matrix matrix;
    node_layout layout;
    uint32_t line;
    const char *fault = (xgmi_is_in(text) ? xgmi_read : matrix_read)(text, arena, &matrix, &line);
    REQUIRE(!fault || fuzz_is_printable(fault, false));
    for (size_t i = 0; !fault && i < GP_COUNT_OF(known); i++)
        if (!layout_of(&matrix, known[i], arena, &layout))
            for (uint32_t gpu = 0; gpu < matrix.gpu_count; gpu++)
                REQUIRE(layout.socket[gpu] < layout.shape.sockets);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const gp_span text = {(const char *)data, size};
    gp_arena arena = {0};
    read_nodes(text, &arena);
    read_facts(text, &arena);
    read_held_job(text, &arena);
    read_jobs(text, &arena);
    read_matrix(text, &arena);
    gp_arena_free(&arena);
    return 0;
}
