// Where `weft run` saves an output. Whatever the names, each path lies inside the folder, holds no
// control character, and is no other output's.
#ifndef FRONTEND_CLI_OUTPUT_PATH_H
#define FRONTEND_CLI_OUTPUT_PATH_H

#include <stddef.h>

// "dense/bias" goes to FOLDER/dense/bias.npy. `position` is the output's among the program's. The
// caller frees the path.
char *cli_output_path(const char *folder, const char *name, size_t position);

#endif
