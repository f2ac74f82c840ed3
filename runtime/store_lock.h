// Who may use a store, and when.
#ifndef RUNTIME_STORE_LOCK_H
#define RUNTIME_STORE_LOCK_H

#include <pthread.h>
#include <stdatomic.h>
#include <weft/runtime.h>

typedef enum rt_access {
    RT_READS,  // shared with other readers
    RT_WRITES, // excludes everyone else
} rt_access;

typedef struct rt_hold rt_hold;

// The first member of a store.
typedef struct rt_store_lock {
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    rt_hold *holders;
    rt_hold *queue;
    atomic_uint fork_count; // of the process in which the rest is valid
} rt_store_lock;

// One thread's access to one store. It stays in place from entering to leaving.
struct rt_hold {
    rt_store_lock *lock;
    rt_access access;
    bool is_changing;
    rt_hold *next;  // among the holders, or in the queue
    rt_hold *outer; // what the same thread held before
};

void rt_store_lock_init(rt_store_lock *lock);
void rt_store_lock_destroy(rt_store_lock *lock);

// The mutex alone, for a moment.
void rt_lock_store(const wf_store *store);
void rt_unlock_store(const wf_store *store);

// Waits for access, until `cancel` is set if that is not NULL. A thread that is already in a store,
// as a callback's is, never waits: it fails with WF_ABORTED. A NULL store is an error too.
wf_status rt_store_enter(rt_hold *hold, const wf_store *store, rt_access access,
                         const volatile int *cancel, wf_error *error);

// Ends the latest access of this thread.
void rt_store_leave(rt_hold *hold);

// Comes before this thread changes anything in the store that it entered last. Until it leaves, it
// calls no user's function, and a fork waits, so that no child sees half of a change.
void rt_store_begin_change(void);

#endif
