// Access is granted in the order of asking, so that a training loop cannot starve a reader.
//
// The child of a fork has none of the other threads that held a store or waited for it. No list of
// stores exists, so the child renews each lock when it first uses it.
#include "runtime/store_lock.h"

#include "runtime/run.h"

// If a thread that holds a store waited for another, whoever holds that could be waiting for it.
static _Thread_local rt_hold *latest_hold;

// Shared by the threads that are changing a store, and taken alone by a fork.
static pthread_rwlock_t changes = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
static pthread_mutex_t renewal = PTHREAD_MUTEX_INITIALIZER;
static unsigned fork_count;

// Forks -----------------------------------------------------------------------------------------

void rt_store_lock_init(rt_store_lock *lock) {
    lock->mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    lock->changed = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    lock->holders = lock->queue = NULL;
    atomic_store(&lock->fork_count, fork_count);
}

static rt_store_lock *renewed(rt_store_lock *lock) {
    if (atomic_load(&lock->fork_count) != fork_count) {
        pthread_mutex_lock(&renewal);
        if (atomic_load(&lock->fork_count) != fork_count) {
            rt_store_lock_init(lock);
        }
        pthread_mutex_unlock(&renewal);
    }
    return lock;
}

void rt_store_lock_destroy(rt_store_lock *lock) {
    pthread_cond_destroy(&renewed(lock)->changed);
    pthread_mutex_destroy(&lock->mutex);
}

static void add_holder(rt_hold *hold) {
    hold->next = hold->lock->holders;
    hold->lock->holders = hold;
}

static void stop_changes(void) {
    pthread_rwlock_wrlock(&changes);
}

static void allow_changes(void) {
    pthread_rwlock_unlock(&changes);
}

// A fork in a callback leaves the child with that run, and its store.
static void keep_only_own_holds(void) {
    changes = (pthread_rwlock_t)PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
    renewal = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    fork_count++;
    for (rt_hold *hold = latest_hold; hold != NULL; hold = hold->outer) {
        renewed(hold->lock);
        add_holder(hold);
    }
}

__attribute__((constructor(RT_STORE_FORK_PRIORITY))) static void prepare_for_fork(void) {
    pthread_atfork(stop_changes, allow_changes, keep_only_own_holds);
}

void rt_store_begin_change(void) {
    if (!latest_hold->is_changing) {
        pthread_rwlock_rdlock(&changes);
        latest_hold->is_changing = true;
    }
}

// Access ----------------------------------------------------------------------------------------

// Even a store that is only read has its lock changed.
static rt_store_lock *lock_of(const wf_store *store) {
    return renewed((rt_store_lock *)store);
}

void rt_lock_store(const wf_store *store) {
    pthread_mutex_lock(&lock_of(store)->mutex);
}

void rt_unlock_store(const wf_store *store) {
    pthread_mutex_unlock(&lock_of(store)->mutex);
}

static bool allows(const rt_store_lock *lock, rt_access access) {
    return lock->holders == NULL || (access == RT_READS && lock->holders->access == RT_READS);
}

static rt_hold **link_to(rt_hold **link, const rt_hold *wanted) {
    while (*link != wanted) {
        link = &(*link)->next;
    }
    return link;
}

static wf_status wait_for_turn(rt_hold *self, const volatile int *cancel, wf_error *error) {
    rt_store_lock *lock = self->lock;
    *link_to(&lock->queue, NULL) = self;
    wf_status status = WF_OK;
    while (status == WF_OK && !(lock->queue == self && allows(lock, self->access))) {
        if (rt_is_cancelled(cancel)) {
            status = rt_cancelled_error(error);
        } else {
            struct timespec end = rt_end_of_nap();
            pthread_cond_clockwait(&lock->changed, &lock->mutex, CLOCK_MONOTONIC, &end);
        }
    }
    *link_to(&lock->queue, self) = self->next;
    pthread_cond_broadcast(&lock->changed);
    return status;
}

wf_status rt_store_enter(rt_hold *hold, const wf_store *store, rt_access access,
                         const volatile int *cancel, wf_error *error) {
    if (store == NULL) {
        return rt_error(error, WF_INVALID_ARGUMENT, "the store is NULL");
    }
    rt_store_lock *lock = lock_of(store);
    *hold = (rt_hold){lock, access, .outer = latest_hold};
    wf_status status = WF_OK;
    pthread_mutex_lock(&lock->mutex);
    if (hold->outer != NULL && !allows(lock, access)) {
        status = rt_error(error, WF_ABORTED,
                          "the store is in use, and a callback cannot wait for it, since its own "
                          "run holds a store");
    } else if (hold->outer == NULL && (lock->queue != NULL || !allows(lock, access))) {
        status = wait_for_turn(hold, cancel, error);
    }
    if (status == WF_OK) {
        add_holder(hold);
        latest_hold = hold;
    }
    pthread_mutex_unlock(&lock->mutex);
    return status;
}

void rt_store_leave(rt_hold *hold) {
    rt_store_lock *lock = hold->lock;
    if (hold->is_changing) {
        allow_changes();
    }
    latest_hold = hold->outer;
    pthread_mutex_lock(&lock->mutex);
    *link_to(&lock->holders, hold) = hold->next;
    if (lock->queue != NULL) {
        pthread_cond_broadcast(&lock->changed);
    }
    pthread_mutex_unlock(&lock->mutex);
}
