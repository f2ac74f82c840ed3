// Control groups, as files in the test's own folder.
#include "runtime/cpu_quota.h"

#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

#include "tests/support/folder.h"

static int quota_with(const char *groups, const char *mounts) {
    write_text("groups", groups);
    write_text("mounts", mounts);
    return rt_cpu_quota("groups", "mounts");
}

static void make_groups(void) {
    assert_true(mkdir("c g", 0700) == 0 && mkdir("c g/a", 0700) == 0 &&
                mkdir("c g/a/b", 0700) == 0);
}

TEST(version_2_takes_the_tightest_of_the_ancestors_and_rounds_up) {
    const char *mounts = "30 24 0:26 / c\\040g rw shared:4 - cgroup2 cgroup2 rw\n";
    make_groups();
    write_text("c g/a/b/cpu.max", "max 100000\n");
    assert_int_equal(quota_with("0::/a/b\n", mounts), INT_MAX);
    write_text("c g/cpu.max", "800000 100000\n");
    assert_int_equal(quota_with("0::/a/b\n", mounts), 8);
    write_text("c g/a/cpu.max", "125000 50000\n");
    assert_int_equal(quota_with("0::/a/b\n", mounts), 3);
    write_text("c g/a/b/cpu.max", "1000 100000\n");
    assert_int_equal(quota_with("0::/a/b\n", mounts), 1);
    assert_int_equal(quota_with("0::/\n", mounts), 8);
}

TEST(version_1_reads_the_cpu_controller_below_the_root_of_its_mount) {
    const char *mounts = "31 24 0:27 /box c\\040g/a rw - cgroup cgroup rw,cpuset\n"
                         "32 24 0:28 /box c\\040g rw - cgroup cgroup rw,cpuacct,cpu\n";
    make_groups();
    write_text("c g/cpu.cfs_quota_us", "-1\n");
    write_text("c g/cpu.cfs_period_us", "100000\n");
    write_text("c g/a/cpu.cfs_quota_us", "400000\n");
    write_text("c g/a/cpu.cfs_period_us", "100000\n");
    assert_int_equal(quota_with("4:cpu,cpuacct:/box/a/b\n3:cpuset:/box\n0::/\n", mounts), 4);
    assert_int_equal(quota_with("4:cpu,cpuacct:/box\n3:cpuset:/box/a\n", mounts), INT_MAX);
    assert_int_equal(quota_with("4:cpu:/boxes/a\n", mounts), INT_MAX);
}

TEST(missing_broken_and_long_lines_set_no_quota) {
    assert_int_equal(rt_cpu_quota("none", "none"), INT_MAX);
    write_text("cpu.max", "100000 0\n");
    assert_int_equal(quota_with("\n:\n0::/\n", " - \n - cgroup\n1 2 3 / . - cgroup2\n"), INT_MAX);
    char mounts[6000];
    snprintf(mounts, sizeof(mounts), "1 2 3 / / - overlay %5000s\n1 2 3 / . - cgroup2\n", "x");
    write_text("cpu.max", "200000 100000\n");
    assert_int_equal(quota_with("0::/\n", mounts), 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FOLDER_TEST(version_2_takes_the_tightest_of_the_ancestors_and_rounds_up),
        FOLDER_TEST(version_1_reads_the_cpu_controller_below_the_root_of_its_mount),
        FOLDER_TEST(missing_broken_and_long_lines_set_no_quota),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
