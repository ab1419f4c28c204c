/* Sites in Python programs, and in binaries that are stripped, moved or changed. */
#include <dlfcn.h>
#include <link.h>

#include "tests/collector/captures.h"

#define TORCH "/venv/lib/python3.12/site-packages/torch/"
#define STACK "SELECT function FROM stack_frames JOIN frames ON id = frame_id ORDER BY depth"

static const char *directory;
static struct script script;

static int begin(void **state) {
    (void)state;
    script = script_begin(directory = new_directory());
    return 0;
}

static struct stack_frame native(const char *path, uint64_t address) {
    return (struct stack_frame){address + 1, script_module(&script, path)};
}

#define PYTHON(...) script_python(&script, __VA_ARGS__)
#define CAPTURE_OF_STACK(db, ...)                      \
    const struct stack_frame frames[] = {__VA_ARGS__}; \
    script_stack(&script, frames, COUNT_OF(frames));   \
    script_end(&script);                               \
    AUTO_CLOSE_DB sqlite3 *db = capture_of(directory, NULL)

static void python_takes_the_place_of_its_interpreter(void **state) {
    (void)state;
    CAPTURE_OF_STACK(db, native("/none/libcuda.so.580", 1), native(TORCH "lib/libtorch.so", 0x20),
                     native("/none/python3.12", 3), native(TORCH "lib/libtorch.so", 0x40),
                     native("/none/python3.12", 5), native("/none/libc.so.6", 6),
                     PYTHON(TORCH "nn/linear.py", "forward", 125),
                     PYTHON("/tmp/torchinductor_me/ab/cab.py", "call", 40),
                     PYTHON("<string>", "generated", 2), PYTHON("/app/model.py", "step", 12),
                     PYTHON("/usr/lib/python3.12/runpy.py", "run", 88),
                     PYTHON("/app/train.py", "<module>", 3));
    assert_rows(db, STACK, "libtorch.so+0x20 forward call generated step run <module>");
    assert_rows(db, "SELECT site, file FROM stacks JOIN frames f ON f.id = site_frame_id",
                "step at model.py:12|/app/model.py");
}

static void a_stack_of_installed_code_has_no_site(void **state) {
    (void)state;
    CAPTURE_OF_STACK(db, native("/venv/site-packages/cupy/cuda/memory.cpython-312-x86_64.so", 1),
                     PYTHON(TORCH "optim/adam.py", "step", 9));
    assert_rows(db, "SELECT site, caching_allocator FROM stacks", "|CuPy");
}

static void a_command_string_is_a_site(void **state) {
    (void)state;
    CAPTURE_OF_STACK(db, PYTHON(TORCH "functional.py", "norm", 9),
                     PYTHON("<string>", "<module>", 1));
    assert_rows(db, "SELECT site FROM stacks", "<module> at <string>:1");
}

static __attribute__((noinline)) uint64_t return_address(void) {
    Dl_info info;
    struct link_map *map;
    void *address = __builtin_return_address(0);
    dladdr1(address, &info, (void **)&map, RTLD_DL_LINKMAP);
    return (uintptr_t)address - map->l_addr;
}

/* Where `marked` called out, and the site that this should give. */
static uint64_t marked_address;
static char marked_site[64];

static __attribute__((noinline)) void marked(void) {
    marked_address = return_address() - 1;
    sprintf(marked_site, "marked at test_stacks.c:%d", __LINE__ - 1);
}

/* Runs `command` on a copy of this program, at `path` in the scratch folder. */
static const char *copy_self(const char *path, const char *command) {
    AUTO_FREE char *line = text_format("cd '%s' && f=%s && install -D /proc/%d/exe $f && %s",
                                       scratch_path(""), path, getpid(), command);
    assert_int_equal(system(line), 0);
    return scratch_path(path);
}

static void follows_a_debug_link(void **state) {
    (void)state;
    CAPTURE_OF_STACK(db, native(copy_self("split", "objcopy --only-keep-debug $f $f.debug && "
                                                   "objcopy -S --add-gnu-debuglink=$f.debug $f"),
                                marked_address));
    assert_rows(db, "SELECT site FROM stacks", marked_site);
}

static void a_driver_program_may_name_a_function_after_its_kernel(void **state) {
    (void)state;
    script_shape(&script, "marked", 1);
    CAPTURE_OF_STACK(db, native(copy_self("driver", "true"), marked_address));
    assert_rows(db, "SELECT site FROM stacks", marked_site);
}

static void reads_compressed_line_tables(void **state) {
    (void)state;
    CAPTURE_OF_STACK(
        db, native(copy_self("packed", "objcopy --compress-debug-sections $f"), marked_address));
    assert_rows(db, "SELECT site FROM stacks", marked_site);
}

static void gives_an_offset_without_lines(void **state) {
    (void)state;
    CAPTURE_OF_STACK(db, native(copy_self("plain", "strip -g $f"), marked_address));
    AUTO_FREE char *site = text_format("marked at plain+0x%lx", marked_address);
    assert_rows(db, "SELECT site FROM stacks", site);
    assert_rows(db, "SELECT message LIKE '%plain%-g%' FROM notices", "1");
}

static void does_not_borrow_the_name_of_a_neighbour(void **state) {
    (void)state;
    CAPTURE_OF_STACK(db, native(copy_self("bare", "strip -g -N marked $f"), marked_address));
    AUTO_FREE char *site = text_format("bare+0x%lx", marked_address);
    assert_rows(db, "SELECT site FROM stacks", site);
}

static void distrusts_a_binary_with_another_build_id(void **state) {
    (void)state;
    const char *path = copy_self("rebuilt", "true");
    struct record_module module = {.id = ++script.modules, .build_id_size = 20, .build_id = {1}};
    spool_writer_put(script.writer, RECORD_MODULE, &module, offsetof(struct record_module, text),
                     path, strlen(path) + 1);
    CAPTURE_OF_STACK(db, {marked_address + 1, module.id});
    assert_rows(db, "SELECT site GLOB 'rebuilt+0x*' FROM stacks", "1");
    assert_rows(db, "SELECT message LIKE '%have changed%/rebuilt.' FROM notices", "1");
}

static void finds_binaries_under_a_sysroot(void **state) {
    (void)state;
    copy_self("root/elsewhere/app", "true");
    CAPTURE_OF_STACK(db, native("/elsewhere/app", marked_address));
    assert_rows(db, "SELECT message LIKE '%not be read%/elsewhere/app.' FROM notices", "1");
    RUN_GPUPROF(recover, "recover", directory, "-o", scratch_path("moved.db"), "--sysroot",
                scratch_path("root"));
    assert_int_equal(recover.status, 0);
    RUN_GPUPROF(query, "query", scratch_path("moved.db"), "SELECT site FROM stacks");
    assert_contains(query.out, marked_site);
}

static void finds_debug_files_under_a_sysroot(void **state) {
    (void)state;
    copy_self("image/opt/app", "d=image/usr/lib/debug/opt && mkdir -p $d && "
                               "objcopy --only-keep-debug $f $d/app.debug && "
                               "objcopy -S --add-gnu-debuglink=$d/app.debug $f");
    script_stack(&script, (struct stack_frame[]){native("/opt/app", marked_address)}, 1);
    script_end(&script);
    RUN_GPUPROF(recover, "recover", directory, "-o", scratch_path("image.db"), "--sysroot",
                scratch_path("image"));
    RUN_GPUPROF(query, "query", scratch_path("image.db"), "SELECT site FROM stacks");
    assert_contains(query.out, marked_site);
}

static void ignores_the_target_of_a_cross_toolchain(void **state) {
    (void)state;
    const char *path = copy_self("host", "true");
    setenv("GNUTARGET", "elf32-littlearm", 1);
    CAPTURE_OF_STACK(db, native(path, marked_address));
    unsetenv("GNUTARGET");
    assert_rows(db, "SELECT site FROM stacks", marked_site);
}

int main(void) {
    marked();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(python_takes_the_place_of_its_interpreter, begin),
        cmocka_unit_test_setup(a_stack_of_installed_code_has_no_site, begin),
        cmocka_unit_test_setup(a_command_string_is_a_site, begin),
        cmocka_unit_test_setup(follows_a_debug_link, begin),
        cmocka_unit_test_setup(a_driver_program_may_name_a_function_after_its_kernel, begin),
        cmocka_unit_test_setup(reads_compressed_line_tables, begin),
        cmocka_unit_test_setup(gives_an_offset_without_lines, begin),
        cmocka_unit_test_setup(does_not_borrow_the_name_of_a_neighbour, begin),
        cmocka_unit_test_setup(distrusts_a_binary_with_another_build_id, begin),
        cmocka_unit_test_setup(finds_binaries_under_a_sysroot, begin),
        cmocka_unit_test_setup(finds_debug_files_under_a_sysroot, begin),
        cmocka_unit_test_setup(ignores_the_target_of_a_cross_toolchain, begin),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
