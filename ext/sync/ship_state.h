/* What paimon_ship remembers about one local table: its row of paimon_ship_state, a table in the
 * same schema. A backup or a copy of the database has that row too. */
#pragma once

#include "ext/sync/ship_batch.h"

enum { SHIP_USER_SIZE = 48 };

/* Zero-initialised is the state of a table that has never been shipped. */
typedef struct ship_state {
  char user[SHIP_USER_SIZE]; /* The commit user, or empty. */
  int64_t last_identifier;   /* That of the last batch that is known to be committed. */

  /* The pending batch: it may or may not be in the Paimon table. None is pending if it is empty. */
  ship_batch batch;
  int64_t identifier;
  char *directory;     /* The table that it is meant for. */
  int64_t origin;      /* Tells that table if it has been moved; see paimon_bookmark. */
  int64_t snapshot_id; /* Its latest snapshot when the batch was chosen. */
} ship_state;

paimon_status ship_state_create_table(const outbox *o, paimon_error *err);
/* The caller calls ship_state_drop_batch even on failure. */
paimon_status ship_state_load(ship_state *out, const outbox *o, paimon_error *err);
paimon_status ship_state_save(const ship_state *state, const outbox *o, paimon_error *err);
/* Frees the pending batch, and leaves a state that has none. */
void ship_state_drop_batch(ship_state *state);
