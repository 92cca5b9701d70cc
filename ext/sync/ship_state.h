/* What paimon_ship remembers about one local table: its row of paimon_ship_state, a table in the
 * same schema. A backup or a copy of the database has that row too. */
#pragma once

#include "ext/sync/ship_batch.h"

enum { SHIP_USER_SIZE = 48 };

/* Zero-initialised is the state of a table that has never been shipped. */
typedef struct ship_state {
  char user[SHIP_USER_SIZE]; /* The name under which batches are committed, or empty. */
  int64_t last_identifier;   /* The identifier of the last batch known to be committed. */

  /* The pending batch, which may or may not have been committed. It is empty if there is none. */
  ship_batch batch;
  int64_t identifier;
  char *directory;     /* The Paimon table that the batch goes to. */
  int64_t origin;      /* That table's creation time, which identifies it even if it is moved. */
  int64_t snapshot_id; /* Its latest snapshot when the batch was chosen. */
} ship_state;

paimon_status ship_state_create_table(const outbox *o, paimon_error *err);
/* The caller frees the state with ship_state_drop_batch. */
paimon_status ship_state_load(ship_state *out, const outbox *o, paimon_error *err);
paimon_status ship_state_save(const ship_state *state, const outbox *o, paimon_error *err);
/* Frees the pending batch, and leaves a state that has none. */
void ship_state_drop_batch(ship_state *state);
