// A line on the terminal that says how far a long compilation has come.
#ifndef FRONTEND_CLI_PROGRESS_H
#define FRONTEND_CLI_PROGRESS_H

#include <weft/program.h>

// If standard error is a terminal, sets the options' `progress`. The line appears a moment later.
void cli_begin_progress(wf_compile_options *options);

// Erases the line. Nothing else may be printed before this. It may be called at any time.
void cli_end_progress(void);

#endif
