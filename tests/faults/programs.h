// The graphs of the scenarios. Each has one input, "x", of float32[n].
#ifndef TESTS_FAULTS_PROGRAMS_H
#define TESTS_FAULTS_PROGRAMS_H

#include <weft/weft.h>

// `name` is "tiny", "training", "control" or "text". Returns NULL as wf_graph_new() does.
wf_graph *new_example_graph(const char *name);

#endif
