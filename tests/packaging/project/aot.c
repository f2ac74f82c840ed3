// Runs two forms of shift.weft, which need nothing but the runtime. Usage: aot WEIGHTS_FILE
#include <string.h>

#include "frozen.h"
#include "gives.h"
#include "mapped.h"

int main(int count, char **arguments) {
    static wf_run_options options;
    bool is_right = count == 2 && gives(&frozen_model, 2, NULL, 1 + 10) &&
                    strcmp(wf_model_input(&frozen_model, 0).type, "float32[1, 2]") == 0 &&
                    wf_weights_map(&options.weights, arguments[1], NULL) == WF_OK &&
                    gives(&mapped_model, 2, &options, 1 + 10);
    wf_weights_unmap(&options.weights);
    return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
