#include "frontend/carried_files.h"

#include <string.h>

#include "ir/containers.h"

// For each file: its name and a NUL, its size in eight bytes, and its bytes and a NUL. An empty
// name ends the list.
__asm__(".pushsection .rodata\n"
        "carried_files:\n"
        ".irp name," CARRIED_NAMES "\n"
        ".asciz \"\\name\"\n"
        ".8byte 2f - 1f\n"
        "1: .incbin \"\\name\"\n"
        "2: .byte 0\n"
        ".endr\n"
        ".byte 0\n"
        ".popsection");
extern const char carried_files[] __attribute__((visibility("hidden")));

static carried_file find_file(const char *name) {
    for (const char *entry = carried_files; *entry != '\0';) {
        const char *size_field = entry + strlen(entry) + 1;
        uint64_t size = 0;
        memcpy(&size, size_field, sizeof(size));
        carried_file file = {size_field + sizeof(size), size};
        if (strcmp(entry, name) == 0) {
            return file;
        }
        entry = file.bytes + file.size + 1;
    }
    return (carried_file){0};
}

const char *carried_runtime_header(void) {
    return find_file("runtime.h").bytes;
}

carried_file carried_runtime(ir_context *context, const ir_architecture *architecture) {
    const char *triple = architecture->triple;
    carried_file file = find_file(
        architecture == ir_host_architecture() ? "native.a" : ir_format(context, "%s.a", triple));
    if (file.bytes == NULL) {
        ir_fail(context, WF_UNIMPLEMENTED,
                "a library needs the runtime for %s, which this Weft was built without: build it "
                "with -DWEFT_TARGETS=%s, or write a .o",
                triple, triple);
    }
    return file;
}
