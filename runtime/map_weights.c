// Apart from weights.c, so that a model with weights of its own links none of this.
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/error.h"
#include "runtime/file.h"

// Returns 0 or an errno value.
static int map_file(int file, wf_weights *weights) {
    struct stat facts;
    if (fstat(file, &facts) != 0) {
        return errno;
    }
    if (S_ISDIR(facts.st_mode)) {
        return EISDIR;
    }
    if (facts.st_size == 0) {
        return ENODATA;
    }
    void *data = mmap(NULL, (size_t)facts.st_size, PROT_READ, MAP_PRIVATE, file, 0);
    if (data == MAP_FAILED) {
        return errno;
    }
    *weights = (wf_weights){data, (size_t)facts.st_size};
    return 0;
}

wf_status wf_weights_map(wf_weights *weights, const char *path, wf_error *error) {
    if (weights == NULL || path == NULL) {
        return rt_error(error, WF_INVALID_ARGUMENT, "the %s is NULL",
                        weights == NULL ? "place for the weights" : "path");
    }
    *weights = (wf_weights){0};
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) {
        return rt_file_error(error, "read", path, errno);
    }
    int number = map_file(file, weights);
    close(file);
    return number == 0 ? rt_succeed(error) : rt_file_error(error, "map", path, number);
}

void wf_weights_unmap(wf_weights *weights) {
    if (weights != NULL && weights->data != NULL) {
        munmap((void *)weights->data, weights->bytes);
        *weights = (wf_weights){0};
    }
}
