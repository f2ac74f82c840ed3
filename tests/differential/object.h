// Links an object file into this process, which is far quicker than running a linker. The process
// must export the runtime's symbols.
#ifndef TESTS_DIFFERENTIAL_OBJECT_H
#define TESTS_DIFFERENTIAL_OBJECT_H

typedef struct loaded_object {
    const void *address; // of the symbol
    struct LLVMOrcOpaqueLLJIT *linker;
} loaded_object;

// A failure ends the process.
loaded_object object_load(const char *path, const char *symbol);
void object_unload(loaded_object object);

#endif
