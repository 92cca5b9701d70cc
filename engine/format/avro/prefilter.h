/* Decoding only those rows of an Avro file that one field speaks for. The others are passed over
 * several times faster than they would be decoded. */
#pragma once

#include "engine/format/avro/container.h"

enum { PM_AVRO_LONGEST_ROUTE = 128 };

/* A schema flattened into the moves that pass over one row. */
typedef struct pm_avro_route {
  struct pm_avro_move {
    uint8_t op;
    uint8_t null_branch; /* As stored. */
    uint16_t span;       /* The moves after this one that it governs. */
  } moves[PM_AVRO_LONGEST_ROUTE];
  size_t count; /* 0 if the schema is too large or too unusual. */
} pm_avro_route;

void pm_avro_route_init(pm_avro_route *out, const pm_avro_footer *footer, const char *field);
/* Passes over a row in a pm_buffer, and gives the value of the route's field. False, with `in`
 * unchanged, if only decoding can tell what the row holds. */
bool pm_avro_route_follow(pm_slice *value, pm_input *in, const pm_avro_route *route);
