/* Keeps what Flink stores among a table's options valid when the table is altered.
 *
 *   schema.N.name, .expr, .metadata, ...   A computed or metadata column. N is its position among
 *                                          all the columns that Flink shows. The earliest
 *                                          connectors listed the stored columns in this way too.
 *   schema.watermark.0.rowtime, ...        The watermark's column and expression.
 *   schema.primary-key.columns             The key, again only from the earliest connectors.
 *
 * Flink cannot open a table in which these disagree with the stored columns. */
#pragma once

#include "engine/meta/ddl/alter.h"

bool pm_is_flink_option(const char *key);

/* Updates Flink's options in the changed draft to match its columns, or fails if Flink could no
 * longer open the table. `before` is the draft as it was before the change. */
paimon_status pm_flink_follow_change(const pm_change *change, const pm_draft *before);
