// Makes C identifiers of users' names, which may be any bytes.
#ifndef CODEGEN_IDENTIFIERS_H
#define CODEGEN_IDENTIFIERS_H

#include "ir/containers.h"

// Whether symbols may start with this: a letter and then letters, digits and underscores, which
// isn't Weft's own prefix.
bool is_symbol_prefix(const char *name);

// "my-model" becomes "my_model", and "2d" becomes "model_2d".
const char *symbol_prefix_of(ir_context *context, const char *name);

// A name for a parameter that is not yet in `taken`, which gains it. It is no keyword of C or C++,
// and no macro or type of the system's headers: "dense/BiasAdd" becomes "dense_bias_add", and
// "errno" becomes "errno_". `kind`, such as "input", starts a name that doesn't with a letter.
const char *parameter_name_of(ir_context *context, ir_map *taken, const char *name,
                              const char *kind);

#endif
