// Tests from text to text. A body is what stands between the braces of the text form.
#ifndef TESTS_SUPPORT_GRAPH_TEXT_H
#define TESTS_SUPPORT_GRAPH_TEXT_H

#include "passes/pipeline.h"
#include "tests/support/test.h"

// Everything that these functions return lives until this runs, as the teardown of a test group.
int free_graph_texts(void **state);

// A context whose failures, outside ir_try(), crash the test.
ir_context *new_test_context(void);

// The test fails if the body doesn't parse.
ir_graph *parse_body(const char *body);

// The message with which the body fails to parse, or "".
const char *parse_failure(const char *body);

// The whole text of a graph. The test fails unless it parses back and prints the same.
const char *text_of(const ir_graph *graph);

// The last output's node, in text form.
const char *result_of(const char *body);

// Runs the passes that always run, as far as `name`, and then that pass. Returns the graph's text,
// or the failure as "CODE: cause". `options` may be NULL.
const char *after_pass(const char *name, const char *body, const pass_options *options);

// Checks that the pass turns one body into the other, whatever the names of values and the origins.
#define assert_pass(name, before, after)                                 \
    assert_string_equal(without_origins(after_pass(name, before, NULL)), \
                        without_origins(text_of(parse_body(after))))
#define assert_pass_keeps(name, body) assert_pass(name, body, body)
const char *without_origins(const char *text);

size_t count_occurrences(const char *text, const char *part);

#endif
