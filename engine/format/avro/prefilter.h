/* Finds one field of an Avro row and skips the rest, several times faster than decoding the row.
 * The reader's `visit_prefiltered` uses it to decode only rows that pass a filter on that field. */
#pragma once

#include "engine/format/avro/container.h"

enum { PM_AVRO_LONGEST_ROUTE = 128 };

/* A schema flattened into a list of moves. Each skips one value, and together they skip a row. */
typedef struct pm_avro_route {
  struct pm_avro_move {
    uint8_t op;
    uint8_t null_branch; /* For an optional value, the encoded union index that means null. */
    uint16_t span; /* For an array or an optional value, how many later moves are inside it. */
  } moves[PM_AVRO_LONGEST_ROUTE];
  size_t count; /* 0 if the schema is too large or too unusual. */
} pm_avro_route;

void pm_avro_route_init(pm_avro_route *out, const pm_avro_footer *footer, const char *field);
/* Skips a row, which must lie in a pm_buffer, and gives the field chosen in pm_avro_route_init.
 * Returns false, with `in` unchanged, if the row has to be decoded in full instead. */
bool pm_avro_route_follow(pm_slice *value, pm_input *in, const pm_avro_route *route);
