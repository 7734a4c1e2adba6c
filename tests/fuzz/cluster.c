/* What the command reads of a cluster: scontrol, squeue, saved facts and nvidia-smi. */
#include "cli/job/job.h"
#include "cli/topology/node.h"
#include "command.h"
#include "tests/unit/sample.h"

static void read_nodes(gp_span text)
{
    slurm_nodes nodes = scontrol_read_nodes(text);
    scontrol_plugins(text, "JobSubmitPlugins");
    for (size_t i = 0; i < nodes.count; i++) {
        REQUIRE(nodes.items[i].gpus.total <= GP_MAX_GPUS_PER_NODE);
        REQUIRE(nodes.items[i].threads_per_core > 0);
    }
}

/* Whatever reads as a cluster can be adopted, and written so that it reads again. */
static void read_facts(gp_span text)
{
    static const char discovering[] = "{\"version\": 1, \"discover\": true}";
    const char *why;
    const gp_cluster *cluster = gp_cluster_read(text, &cli_arena, &why);
    REQUIRE(cluster || fuzz_is_printable(why, false));
    if (!cluster)
        return;
    gp_findings findings = {0};
    gp_policy *policy = gp_policy_load(discovering, strlen(discovering), &findings);
    REQUIRE(gp_policy_adopt_cluster(policy, cluster));
    gp_policy_free(policy);
    gp_findings_free(&findings);
    gp_text written = cli_text();
    gp_text_add_cluster(&written, cluster);
    REQUIRE(gp_cluster_read(gp_span_of(written.bytes), &cli_arena, &why));
}

static void read_held_job(gp_span text)
{
    held_job held = held_job_read(text);
    REQUIRE(fuzz_is_printable(held.user, false) && fuzz_is_printable(held.reason, false));
    job_note note = job_note_read(held.admin_comment);
    job_note_undo(&note, &held.job, UINT64_MAX);
}

static void read_jobs(gp_span text)
{
    running_jobs jobs = running_jobs_read(text, "@");
    running_jobs_read_parts(text, "@", jobs, jobs.count == 1);
}

static void lay_out(const gpu_matrix *matrix, const cpu_shape *known)
{
    if (setjmp(fuzz_refused))
        return;
    node_layout layout = layout_of(matrix, *known);
    for (uint32_t gpu = 0; gpu < matrix->gpu_count; gpu++)
        REQUIRE(layout.socket[gpu] < layout.shape.sockets);
}

static void read_matrix(gp_span text)
{
    static const cpu_shape known[] = {{0},
                                      {.cpus = 12, .sockets = 2},
                                      {.threads_per_core = 2},
                                      {.sockets = 1},
                                      {.by_socket = true}};
    static gpu_matrix matrix;
    matrix = (gpu_matrix){.file = "matrix"};
    if (setjmp(fuzz_refused))
        return;
    if (!xgmi_read(text, &matrix))
        matrix_read(text, &matrix);
    for (size_t i = 0; i < GP_COUNT_OF(known); i++)
        lay_out(&matrix, &known[i]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const gp_span text = {(const char *)data, size};
    read_nodes(text);
    read_facts(text);
    read_held_job(text);
    read_jobs(text);
    read_matrix(text);
    gp_arena_free(&cli_arena);
    return 0;
}
