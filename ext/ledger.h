/* Distinct keys, each with a count and perhaps a row. It lives in a private temporary database, so
 * its memory is bounded and the user's transaction knows nothing of it. */
#ifndef PAIMON_EXT_LEDGER_H
#define PAIMON_EXT_LEDGER_H

#include "ext/record.h"

typedef struct ledger ledger;

typedef struct ledger_entry {
  packed key; /* Its data is NULL past the last entry. */
  int64_t count;
  packed row; /* Its data is NULL if there is none. */
} ledger_entry;

/* The caller frees `*out` even on failure. */
paimon_status ledger_new(ledger **out, paimon_error *err);
void ledger_free(ledger *l);

/* Adds to the count of `key`, which starts at 0. */
paimon_status ledger_add(ledger *l, packed key, int64_t amount, paimon_error *err);
size_t ledger_size(const ledger *l);
paimon_status ledger_count(int64_t *out, ledger *l, packed key, paimon_error *err);
/* Gives `key` a row, if the ledger has that key. */
paimon_status ledger_attach(ledger *l, packed key, packed row, paimon_error *err);
/* The next entry in order of arrival, valid until the next call. After the end it starts again. */
paimon_status ledger_next(ledger_entry *out, ledger *l, paimon_error *err);

#endif
