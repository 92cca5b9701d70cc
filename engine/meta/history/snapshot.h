/* A snapshot is one committed state of a table, read from snapshot/snapshot-N or from a tag. */
#pragma once

#include "engine/base/json.h"
#include "engine/base/object.h"

/* A file under manifest/. */
typedef struct pm_manifest_name {
  const char *name; /* NULL if there is none. */
  int64_t size;     /* -1 if unknown. */
} pm_manifest_name;

/* Reference-counted (engine/base/object.h). */
typedef struct pm_snapshot {
  pm_object object;
  pm_arena arena;
  const pm_json *json; /* For the members that have no field here. */
  int64_t id;
  int64_t schema_id;
  pm_manifest_name base;
  pm_manifest_name delta;
  pm_manifest_name changelog;
  pm_manifest_name index;
  const char *commit_user;
  int64_t commit_identifier;
  const char *commit_kind; /* APPEND, COMPACT, OVERWRITE or ANALYZE. */
  int64_t time_millis;
  int64_t total_records; /* -1 if unknown. */
  int64_t watermark;     /* INT64_MIN if there is none. */
} pm_snapshot;

paimon_status pm_snapshot_parse(pm_snapshot **out, pm_slice text, paimon_error *err);

/* Our commits set this snapshot property to "2.0" to carry on the older rules described below. */
#define PM_MERGE_RULES_PROPERTY "sqlite-paimon.merge-rules"

/* Java 2.0 and 2.1 merge some records of a key differently; we follow the release that wrote the
 * table. True if the snapshot has that property, or lacks 2.1's "writerVersion". False for NULL. */
bool pm_snapshot_merges_as_java_2_0(const pm_snapshot *snapshot);
