/* Rows that are not stored in the wanted order, sorted in bounded memory. */
#pragma once

#include "engine/read/order/order.h"

/* Starts a read of the rows. Each must give the same ones, in the same order. */
typedef paimon_status (*pm_stream_opener)(pm_stream **out, void *context, paimon_error *err);

/* Reads the rows once for every half of `memory` bytes of them. Those that tie keep their order. */
paimon_status pm_sort_stream_new(pm_stream **out, const pm_order *order, size_t memory,
                                 pm_stream_opener open, void *context, paimon_error *err);
