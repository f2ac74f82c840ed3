#include "codegen/llvm_gate.h"

#include <pthread.h>

// A fork goes first, or else threads that compile in turn could keep it waiting for ever.
static pthread_rwlock_t gate = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
static _Thread_local bool is_in;

void set_inside_llvm(bool is_inside) {
    if (is_inside != is_in) {
        (is_inside ? pthread_rwlock_rdlock : pthread_rwlock_unlock)(&gate);
    }
    is_in = is_inside;
}

static void close_gate(void) {
    pthread_rwlock_wrlock(&gate);
}

static void open_gate(void) {
    pthread_rwlock_unlock(&gate);
}

static void renew_gate(void) {
    gate = (pthread_rwlock_t)PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
}

__attribute__((constructor)) static void prepare_for_fork(void) {
    pthread_atfork(close_gate, open_gate, renew_gate);
}
