/* Reading the memory limit from made-up /proc and /sys trees. */
#include "libgc/os/memory_load.h"
#include "tests/support/collector/fixture.h"

#include <ftw.h>
#include <sys/stat.h>

static char root[] = "/tmp/gcscope-test-XXXXXX";

static void put(const char *name, const char *text)
{
    char path[256];
    snprintf(path, sizeof path, "%s/%s", root, name);
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }
    FILE *file = fopen(path, "w");
    assert_true(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static void put_system(size_t total_mb, size_t available_mb)
{
    char text[128];
    snprintf(text, sizeof text, "MemTotal: %14zu kB\nMemFree: 1 kB\nMemAvailable: %10zu kB\n",
             total_mb * KB, available_mb * KB);
    put("proc/meminfo", text);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static void remove_tree(void)
{
    nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static void make_tree(void)
{
    assert_non_null(mkdtemp(root));
    atexit(remove_tree);
}

static void assert_load(size_t used_mb, size_t limit_mb)
{
    struct memory_usage load = memory_load_read(root);
    assert_int_equal(load.used_bytes, used_mb * MB);
    assert_int_equal(load.limit_bytes, limit_mb * MB);
}

static void without_a_cgroup_it_is_the_system(void)
{
    make_tree();
    assert_int_equal(memory_load_read(root).limit_bytes, SIZE_MAX);
    put_system(8000, 6000);
    assert_load(2000, 8000);
}

static void the_version_2_ancestor_with_least_room_counts(void)
{
    make_tree();
    put_system(8000, 6000);
    put("proc/self/cgroup", "0::/pod/app\n");
    put("sys/fs/cgroup/pod/app/memory.max", "max\n");
    put("sys/fs/cgroup/pod/app/memory.current", "104857600\n");
    assert_load(2000, 8000);

    put("sys/fs/cgroup/pod/app/memory.max", "536870912\n");
    put("sys/fs/cgroup/pod/app/memory.stat", "anon 1\nactive_file 2\ninactive_file 31457280\n");
    assert_load(70, 512);

    put("sys/fs/cgroup/pod/memory.max", "1073741824\n");
    put("sys/fs/cgroup/pod/memory.current", "1048576000\n");
    assert_load(1000, 1024);

    put_system(8000, 10);
    assert_load(7990, 8000);
}

/* There the path names the host's folder, and the container's own is the mount point. */
static void version_1_is_read_inside_a_container(void)
{
    make_tree();
    put_system(8000, 6000);
    put("proc/self/cgroup", "5:cpu,cpuacct:/other\n4:memory:/docker/abc\n0::/\n");
    put("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
    put("sys/fs/cgroup/memory/memory.usage_in_bytes", "209715200\n");
    put("sys/fs/cgroup/memory/memory.stat",
        "cache 1\ninactive_file 5\ntotal_inactive_file 52428800\n");
    assert_load(2000, 8000);

    put("sys/fs/cgroup/memory/memory.limit_in_bytes", "268435456\n");
    assert_load(150, 256);
}

/* Kubernetes names a cgroup with some 200 characters, in a line for each of a dozen controllers. */
static void the_line_is_found_wherever_it_lies(void)
{
    make_tree();
    put_system(8000, 6000);
    put("sys/fs/cgroup/memory/pod/memory.limit_in_bytes", "268435456\n");
    for (int length = 1; length < 3000; length += length < 900 ? 100 : 7) {
        char text[8192];
        snprintf(text, sizeof text, "9:pids:/%0*d\n8:cpu:/a:memory:/%0*d\n2:memory:/pod\n0::/\n",
                 length, 0, length, 0);
        put("proc/self/cgroup", text);
        assert_load(0, 256);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ISOLATED(without_a_cgroup_it_is_the_system),
        ISOLATED(the_version_2_ancestor_with_least_room_counts),
        ISOLATED(version_1_is_read_inside_a_container),
        ISOLATED(the_line_is_found_wherever_it_lies),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
