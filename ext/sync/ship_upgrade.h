/* Finishes a batch left pending by sql/ship.sql, the script that shipped rows in version 0.1. It
 * kept its state in main.shipment(shipper, last_id). While last_id was set, the rows of `outbox` up
 * to that id were being committed by the user `shipper`, with last_id as the identifier. */
#pragma once

#include "ext/sync/outbox.h"

/* Sets `*last_id` to that of the script's pending batch for `o`, or to -1 if there is none. */
paimon_status ship_upgrade_find(int64_t *last_id, const outbox *o, paimon_error *err);

/* Ends that batch within the open transaction. If its rows are in `target`, it deletes them and
 * counts them in `*deleted`. If they are not, they stay for the next batch. */
paimon_status ship_upgrade_finish(int64_t *deleted, const outbox *o, const paimon_table *target,
                                  int64_t last_id, paimon_error *err);
