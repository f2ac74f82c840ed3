// Needs ICU for one model, and Jansson to restore another's variable.
// Usage: libraries VARIABLES_FILE
#include "capitals.h"
#include "gives.h"
#include "stored.h"

int main(int count, char **arguments) {
    static wf_run_options options;
    options.store = wf_store_new();
    bool is_right = count == 2 && gives(&capitals_model, 4, NULL, 4) &&
                    wf_store_restore(options.store, arguments[1], NULL) == WF_OK &&
                    gives(&stored_model, 2, &options, 1 + 10);
    wf_store_free(options.store);
    return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
