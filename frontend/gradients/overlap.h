// Adds up, for each pixel, what the windows that hold it send back, with no value as large as the
// windows.
//
// Along an axis with stride s, element k of window i is pixel i*s + k. So the pixels fall into
// cells of s, and the one at *phase* r of cell m gets element t*s + r of window m - t, for each
// *tap* t. That is a sliding window again, of stride 1, over the windows' results. Phases have one
// of two numbers of taps, so an image takes at most four *parts*.
#ifndef FRONTEND_GRADIENTS_OVERLAP_H
#define FRONTEND_GRADIENTS_OVERLAP_H

#include "frontend/ops/images.h"

// What take_windows() made a view from.
typedef struct image_windows {
    const ir_node *images;
    const ir_size *padding_before[SPATIAL_AXES];
    ir_window along[SPATIAL_AXES];
} image_windows;

// The axes of a part.
enum {
    PART_BATCH,
    PART_CELL_ROWS,
    PART_ROW_PHASES,
    PART_CELL_COLUMNS,
    PART_COLUMN_PHASES,
    PART_CHANNELS,
    PART_RANK
};

// The axes that choose_taps() puts first.
enum {
    TAP_ROW_PHASES,
    TAP_COLUMN_PHASES,
    TAP_TAPS,
    TAP_AXES
};

typedef struct overlap_part overlap_part;

// Gives the elements of a part, in any shape.
typedef const ir_node *part_builder(const overlap_part *part, const void *argument);

// The sum of the parts, with the shape of the images.
const ir_node *add_overlaps(const image_windows *source, part_builder *build, const void *argument);

const ir_shape *shape_of_part(const overlap_part *part);

// From [batch, rows, columns, channels] with a value for each window, those that reach each cell:
// [batch, cell rows, cell columns, taps, channels]. They are 0 where there is no window.
const ir_node *reach_cells(const overlap_part *part, const ir_node *results);

// From [elements, ...] with a value for each element of a window, those that reach each phase:
// [row phases, column phases, taps, ...].
const ir_node *choose_taps(const overlap_part *part, const ir_node *elements);

#endif
