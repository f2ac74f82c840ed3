// Keeps fork() waiting while any thread is inside LLVM, whose own locks the child could otherwise
// find held for ever. Any number of threads may be inside at once.
#ifndef CODEGEN_LLVM_GATE_H
#define CODEGEN_LLVM_GATE_H

#include <stdbool.h>

// Says whether this thread is inside. A thread must be outside while it calls a user's function,
// which may fork, or wait for a thread that does.
void set_inside_llvm(bool is_inside);

#endif
