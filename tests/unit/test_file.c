/* Finding, reading and summing the policy file. */
#include "support.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *folder, *path;

static int make_folder(void **state)
{
    (void)state;
    const char *parent = getenv("TMPDIR");
    folder = mkdtemp((char *)gp_format(scratch(), "%s/policy-XXXXXX", parent ? parent : "/tmp"));
    path = gp_format(scratch(), "%s/gpu_policy.json", folder);
    return folder ? 0 : -1;
}

static int remove_folder(void **state)
{
    (void)state;
    unlink(path);
    return rmdir(folder);
}

static void write_zeros(off_t size)
{
    int file = open(path, O_WRONLY | O_CREAT, 0600);
    assert_int_equal(ftruncate(file, size), 0);
    close(file);
}

static void a_file_is_read_up_to_the_limit(void **state)
{
    (void)state;
    gp_span bytes;
    write_zeros(0);
    assert_int_equal(contents_of(path).length, 0);
    write_zeros(GP_MAX_FILE_BYTES);
    assert_int_equal(contents_of(path).length, GP_MAX_FILE_BYTES);
    write_zeros(GP_MAX_FILE_BYTES + 1);
    assert_string_equal(gp_file_read(path, scratch(), &bytes),
                        "it is larger than the limit of 8 MiB");
}

static void what_is_not_a_file_is_named_and_never_waited_for(void **state)
{
    (void)state;
    gp_span bytes;
    assert_string_equal(gp_file_read(path, scratch(), &bytes), "No such file or directory");
    assert_string_equal(gp_file_read(folder, scratch(), &bytes), "it is a folder, not a file");
    assert_int_equal(mkfifo(path, 0600), 0);
    assert_string_equal(gp_file_read(path, scratch(), &bytes), "it is not a regular file");
    assert_int_equal(bytes.length, 0);
}

static void the_variable_beats_slurm_conf_which_beats_the_built_in_path(void **state)
{
    (void)state;
    write_zeros(1);
    setenv("GPU_POLICY_FILE", "chosen.json", 1);
    setenv("SLURM_CONF", gp_format(scratch(), "%s/slurm.conf", folder), 1);
    assert_string_equal(gp_policy_path(scratch()), "chosen.json");
    setenv("GPU_POLICY_FILE", "", 1);
    assert_string_equal(gp_policy_path(scratch()), path);
    unsetenv("SLURM_CONF");
    assert_string_equal(gp_policy_path(scratch()), GP_POLICY_PATH);
}

static void the_checksum_is_that_of_cksum(void **state)
{
    (void)state;
    static const char zeros[300];
    assert_int_equal(gp_checksum(gp_span_of("")), 4294967295U);
    assert_int_equal(gp_checksum(gp_span_of("123456789")), 930766865U);
    assert_int_equal(gp_checksum((gp_span){zeros, sizeof(zeros)}), 351385237U);
}

#define IN_A_FOLDER(test) cmocka_unit_test_setup_teardown(test, make_folder, remove_folder)

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_A_FOLDER(a_file_is_read_up_to_the_limit),
        IN_A_FOLDER(what_is_not_a_file_is_named_and_never_waited_for),
        IN_A_FOLDER(the_variable_beats_slurm_conf_which_beats_the_built_in_path),
        cmocka_unit_test(the_checksum_is_that_of_cksum),
    };
    return cmocka_run_group_tests_name("file", tests, NULL, NULL);
}
