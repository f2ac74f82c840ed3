#include "codegen/perf_map.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <llvm-c/Core.h>
#include <llvm-c/Object.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool perf_map_is_wanted(void) {
    const char *value = secure_getenv("WEFT_PERF_MAP");
    return value != NULL && value[0] != '\0' && strcmp(value, "0") != 0;
}

static bool is_in_code(LLVMBinaryRef object, LLVMSectionIteratorRef section,
                       LLVMSymbolIteratorRef symbol) {
    LLVMMoveToContainingSection(section, symbol);
    return !LLVMObjectFileIsSectionIteratorAtEnd(object, section) &&
           strcmp(LLVMGetSectionName(section), ".text") == 0;
}

// A write for each line, so that the lines of several threads stay whole. Returns an errno, or 0.
static int write_functions(int file, LLVMBinaryRef object, uintptr_t code) {
    int failure = 0;
    LLVMSectionIteratorRef section = LLVMObjectFileCopySectionIterator(object);
    LLVMSymbolIteratorRef symbol = LLVMObjectFileCopySymbolIterator(object);
    for (; !LLVMObjectFileIsSymbolIteratorAtEnd(object, symbol); LLVMMoveToNextSymbol(symbol)) {
        uint64_t bytes = LLVMGetSymbolSize(symbol);
        if (bytes > 0 && is_in_code(object, section, symbol) &&
            dprintf(file, "%" PRIx64 " %" PRIx64 " %s\n", code + LLVMGetSymbolAddress(symbol),
                    bytes, LLVMGetSymbolName(symbol)) < 0) {
            failure = errno;
        }
    }
    LLVMDisposeSymbolIterator(symbol);
    LLVMDisposeSectionIterator(section);
    return failure;
}

static int write_object(int file, const char *bytes, size_t size, uintptr_t code) {
    LLVMMemoryBufferRef buffer = LLVMCreateMemoryBufferWithMemoryRange(bytes, size, "weft", false);
    char *message = NULL;
    LLVMBinaryRef object = LLVMCreateBinary(buffer, NULL, &message);
    int failure = object == NULL ? ENOEXEC : write_functions(file, object, code);
    LLVMDisposeMessage(message);
    LLVMDisposeBinary(object);
    LLVMDisposeMemoryBuffer(buffer);
    return failure;
}

void perf_map_add(ir_context *context, const char *object, size_t object_bytes, const void *code) {
    // perf looks nowhere else. Another JIT in this process may be writing the file too, and anyone
    // may have put a link there.
    const char *path = ir_format(context, "/tmp/perf-%d.map", getpid());
    int file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0600);
    int failure = file < 0 ? errno : write_object(file, object, object_bytes, (uintptr_t)code);
    if (file >= 0) {
        close(file);
    }
    if (failure != 0) {
        ir_fail(context, WF_FAILED_PRECONDITION, "WEFT_PERF_MAP is set, but cannot write %s: %s",
                path, strerror(failure));
    }
}
