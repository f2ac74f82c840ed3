// ir/rows.h, for the op builders.
#ifndef FRONTEND_OPS_ROWS_H
#define FRONTEND_OPS_ROWS_H

#include "frontend/builder.h"
#include "ir/rows.h"

#endif
