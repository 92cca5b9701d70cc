/* The collation paimon_time. Text that spells a date, a time or a timestamp compares as the moment
 * that it names. Any other text compares by its bytes, with itself and with the usual spelling of
 * each moment, so '2026-03' comes before every day of that month. */
#pragma once

#include "ext/values/values.h"

typedef struct time_key_room {
  char bytes[PAIMON_SCALAR_TEXT_SIZE];
} time_key_room;

/* Text whose bytes sort as `text` does under the collation. It lies in `room` or in `text`. */
cell time_key(time_key_room *room, const cell *text);
/* Text that is the same for all that the collation holds equal, and quicker to make for a date. */
cell time_hash_key(time_key_room *room, const cell *text);

int time_collation_install(sqlite3 *db);
