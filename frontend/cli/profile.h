// The report of `weft bench --profile`, on standard output.
#ifndef FRONTEND_CLI_PROFILE_H
#define FRONTEND_CLI_PROFILE_H

#include <weft/profile.h>

// The table, or else one JSON object with no line end. Returns false if there is no memory.
bool cli_print_profile(wf_profile_report report, bool as_json);

#endif
