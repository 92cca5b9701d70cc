/* The collation paimon_time. Text that spells a date, a time or a timestamp compares as the moment
 * that it names. Any other text compares by its bytes. Against a moment, it is compared with that
 * moment's usual spelling, so '2026-03' comes before every day of that month. */
#pragma once

#include "ext/values/values.h"

typedef struct time_key_room {
  char bytes[PAIMON_SCALAR_TEXT_SIZE];
} time_key_room;

/* Returns a key whose bytes sort as `text` does under the collation. It may point into either
 * argument. */
cell time_key(time_key_room *room, const cell *text);
/* Returns a key that is the same for all texts that the collation holds equal. It does not sort
 * correctly, but for a date it is quicker to make. */
cell time_hash_key(time_key_room *room, const cell *text);

int time_collation_install(sqlite3 *db);
