// The commands. Each starts from a job whose files have been read.
#ifndef FRONTEND_CLI_COMMANDS_H
#define FRONTEND_CLI_COMMANDS_H

#include "frontend/cli/job.h"

wf_status cli_run(cli_job *job);
wf_status cli_bench(cli_job *job);
wf_status cli_info(cli_job *job);

#endif
