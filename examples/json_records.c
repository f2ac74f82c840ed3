// JSON records to a standardised feature matrix. A callback reads each record with Jansson, and the
// compiled program does the rest.
#include <jansson.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <weft/weft.h>

enum {
    RECORDS = 4,
    NUMBERS = 2,
    CITIES = 2,
    FEATURES = NUMBERS + CITIES,
};

static const char *const number_keys[NUMBERS] = {"rooms", "area"};
static const char *const cities[CITIES] = {"Oslo", "Zürich"};

// Gives each record's numbers, with 0 for any that is missing, and its city.
static wf_status read_records(wf_call *call, void *context) {
    (void)context;
    float(*numbers)[NUMBERS] = call->outputs[0].data;
    wf_status status = WF_OK;
    for (int64_t row = 0; row < wf_array_count(&call->inputs[0]) && status == WF_OK; row++) {
        size_t length = 0;
        const char *text = wf_array_string(&call->inputs[0], row, &length);
        json_error_t problem;
        json_t *record = json_loadb(text, length, 0, &problem);
        if (record == NULL) {
            return wf_call_fail(call, WF_INVALID_ARGUMENT, problem.text);
        }
        for (int column = 0; column < NUMBERS; column++) {
            numbers[row][column] =
                (float)json_number_value(json_object_get(record, number_keys[column]));
        }
        json_t *city = json_object_get(record, "city");
        status =
            wf_call_set_string(call, 1, row, json_string_value(city), json_string_length(city));
        json_decref(record);
    }
    return status;
}

static wf_program *compile_features(wf_error *error) {
    wf_graph *graph = wf_graph_new();
    wf_tensor *records = wf_input(graph, "records", WF_STRING, "batch");
    wf_callback_output outputs[] = {{WF_FLOAT32, WF_SIZES(wf_dim(records, 0), NUMBERS)},
                                    {WF_STRING, WF_SIZES(wf_dim(records, 0))}};
    wf_list fields = wf_callback(graph, "read_records", read_records, WF_LIST(records), outputs, 2,
                                 &(wf_callback_options){.pure = true});
    wf_tensor *centred =
        wf_subtract(fields.items[0], wf_reduce_mean(fields.items[0], WF_AXES(0), NULL));
    wf_tensor *scaled =
        wf_divide(centred, wf_sqrt(wf_reduce_mean(wf_square(centred), WF_AXES(0), NULL)));
    // An unknown city has the id -1, and so a row of zeros.
    wf_tensor *ids = wf_lookup(
        fields.items[1], wf_constant(graph, WF_STRING, WF_SHAPE(CITIES), cities, CITIES), NULL);
    wf_output("features", wf_concat(WF_LIST(scaled, wf_one_hot(ids, WF_SIZE(CITIES), NULL)), 1));
    wf_program *program = wf_compile(graph, NULL, error);
    wf_graph_free(graph);
    return program;
}

static bool are_expected(const float *features) {
    static const float expected[RECORDS * FEATURES] = {-1, -1, 1, 0, 1, 1,  0, 1,
                                                       -1, 1,  0, 0, 1, -1, 0, 0};
    bool is_right = true;
    for (int index = 0; index < RECORDS * FEATURES; index++) {
        is_right = is_right && fabsf(features[index] - expected[index]) < 1e-6F;
    }
    return is_right;
}

int main(void) {
    static const char *const records[RECORDS] = {
        "{\"rooms\": 2, \"area\": 40.5, \"city\": \"Oslo\"}",
        "{\"city\": \"Z\\u00fcrich\", \"area\": 90.5, \"rooms\": 4}",
        "{\"rooms\": 2, \"area\": 9.05e1, \"city\": \"Lima\", \"tags\": [\"loft\"]}",
        "{\"rooms\": 4, \"area\": 40.5}",
    };
    wf_error error;
    wf_array input = {0};
    wf_array features = {0};
    wf_program *program = compile_features(&error);
    bool has_run =
        program != NULL &&
        wf_array_from_strings(&input, WF_SHAPE(RECORDS), records, NULL, &error) == WF_OK &&
        wf_run(program, &input, 1, &features, 1, NULL, &error) == WF_OK &&
        wf_array_print(&features, stdout, &error) == WF_OK;
    if (!has_run) {
        fprintf(stderr, "%s\n", error.message);
    }
    bool is_right = has_run && are_expected(features.data);
    wf_array_release(&input);
    wf_array_release(&features);
    wf_program_free(program);
    return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
