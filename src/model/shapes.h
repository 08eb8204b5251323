/* A tensor's extents or strides, as a TENSOR record has them. */
#pragma once

#include "trace/field_list.h"

#define MAX_RANK 8

struct shape {
    int rank; /* -1 if the record lacks it */
    int64_t extents[MAX_RANK];
};

struct shape shape_of(const struct field_list *record, enum field key);

/* "[4,3,224,224]". The caller frees it. */
char *shape_text(const struct shape *shape);

/* Whether any extent is yet to be set. */
bool shape_is_dynamic(const struct shape *shape);

/* As a double, which cannot overflow. */
double shape_volume(const struct shape *shape);
