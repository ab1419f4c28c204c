#include "collector/binary.h"

#include <sys/stat.h>

#include "collector/demangle.h"
#include "collector/symbol_table.h"

#define PACKAGE "gpuprof" /* bfd.h insists on one. */
#include <bfd.h>

#define DEBUG_DIRECTORY "/usr/lib/debug"

/* libbfd 2.40 never frees its copies of some DWARF 5 sections. LeakSanitizer looks these up. */
#define SANITIZER_SETTING(name, value)                             \
    __attribute__((visibility("default"))) const char *name(void); \
    const char *name(void) {                                       \
        return value;                                              \
    }
SANITIZER_SETTING(__lsan_default_suppressions, "leak:bfd_malloc")
SANITIZER_SETTING(__lsan_default_options, "print_suppressions=0")

static void ignore_complaint(const char *format, va_list arguments) {
    (void)format, (void)arguments;
}

static bfd *open_object(const char *path) {
    static bool is_ready;
    if (!is_ready) {
        bfd_init();
        bfd_set_error_handler(ignore_complaint);
        is_ready = true;
    }
    struct stat file;
    /* Without a target, libbfd takes the one in GNUTARGET. */
    bfd *object =
        stat(path, &file) == 0 && S_ISREG(file.st_mode) ? bfd_openr(path, "default") : NULL;
    if (!object)
        return NULL;
    object->flags |= BFD_DECOMPRESS;
    if (bfd_check_format(object, bfd_object))
        return object;
    bfd_close(object);
    return NULL;
}

static bool has_build_id(const bfd *object, const struct binary *binary) {
    const struct bfd_build_id *id = object->build_id;
    return !binary->build_id_size ||
           (id && id->size >= binary->build_id_size &&
            memcmp(id->data, binary->build_id, binary->build_id_size) == 0);
}

static bool has_lines(bfd *object) {
    return bfd_get_section_by_name(object, ".debug_line") != NULL;
}

static bfd *open_debug_file(bfd *object, const char *root, const char *path_in_root) {
    AUTO_FREE char *directory = text_format("%s" DEBUG_DIRECTORY, root);
    AUTO_FREE char *path = bfd_follow_build_id_debuglink(object, directory)
                               ?: bfd_follow_gnu_debuglink(object, directory);
    /* libbfd appends the object's whole folder to `directory`, which would name the root twice. */
    if (!path && *root && bfd_set_filename(object, path_in_root))
        path = bfd_follow_gnu_debuglink(object, directory);
    return path ? open_object(path) : NULL;
}

static void open_under(struct binary *binary, const char *root) {
    AUTO_FREE char *path = text_format("%s%s", root, binary->path);
    bfd *object = open_object(path);
    if (!object)
        return;
    if (!has_build_id(object, binary)) {
        binary->state = BINARY_CHANGED;
        bfd_close(object);
        return;
    }
    binary->state = BINARY_OPEN;
    binary->symbols = symbol_table_open(path);
    /* Only the user's code can be a site, and the line tables of a framework take seconds. */
    if (binary->role != ROLE_USER) {
        bfd_close(object);
        return;
    }
    if (has_lines(object)) {
        binary->debug = object;
        return;
    }
    binary->debug = open_debug_file(object, root, binary->path);
    bfd_close(object);
    if (binary->debug && !symbol_table_is_full(binary->symbols)) {
        symbol_table_destroy(binary->symbols);
        binary->symbols = symbol_table_open(bfd_get_filename(binary->debug));
    }
}

static void open_binary(struct binary *binary, const char *sysroot) {
    binary->state = BINARY_MISSING;
    if (sysroot)
        open_under(binary, sysroot);
    if (binary->state != BINARY_OPEN && (!sysroot || binary->build_id_size))
        open_under(binary, "");
}

void binary_close(struct binary *binary) {
    symbol_table_destroy(binary->symbols);
    if (binary->debug)
        bfd_close(binary->debug);
}

static struct frame *add_frame(frame_list *frames, const struct binary *binary, uint64_t address) {
    struct frame *frame = VEC_ADD(frames);
    frame->module = binary->name;
    frame->role = binary->role;
    frame->address = address;
    return frame;
}

static void add_source_frames(const struct binary *binary, uint64_t address, frame_list *frames) {
    asection *section = binary->debug->sections;
    while (section && !(section->flags & SEC_CODE && address - section->vma < section->size))
        section = section->next;
    const char *file = NULL, *function = NULL;
    unsigned line = 0;
    /* Given NULL in place of an empty list, libbfd does not decompress debug sections. */
    static asymbol *no_symbols[] = {NULL};
    if (!section || !bfd_find_nearest_line(binary->debug, section, no_symbols,
                                           address - section->vma, &file, &function, &line))
        return;
    do {
        struct frame *frame = add_frame(frames, binary, address);
        frame->symbol = text_copy(function);
        if (file && line) {
            frame->file = text_copy(file);
            frame->line = line;
        }
    } while (bfd_find_inliner_info(binary->debug, &file, &function, &line));
}

void binary_resolve(struct binary *binary, const char *sysroot, uint64_t address,
                    frame_list *frames) {
    if (binary->state == BINARY_UNOPENED)
        open_binary(binary, sysroot);
    if (binary->debug)
        add_source_frames(binary, address, frames);
    if (!frames->count)
        add_frame(frames, binary, address);
    /* Debug information leaves out the namespace and class of a function local to its file. */
    char *symbol = binary->symbols ? symbol_table_find(binary->symbols, address) : NULL;
    if (symbol) {
        free(frames->items[frames->count - 1].symbol);
        frames->items[frames->count - 1].symbol = symbol;
    }
    VEC_FOREACH (frame, frames)
        frame->function = frame->symbol ? demangle_name(frame->symbol) : NULL;
}
