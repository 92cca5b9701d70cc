/* The system tables $snapshots, $tags, $branches, $consumers and $statistics. A file that another
 * process deletes between our listing and reading it is left out. */
#include <inttypes.h>

#include "engine/data/text/calendar.h"
#include "engine/meta/history/tag.h"
#include "engine/meta/paths/allowed_paths.h"
#include "engine/read/system/table_builder.h"

static paimon_status put_snapshot(pm_table_builder *builder, const pm_snapshot *snapshot) {
  pm_cell_integer(builder, snapshot->id);
  pm_cell_integer(builder, snapshot->schema_id);
  pm_cell_string(builder, snapshot->commit_user);
  pm_cell_integer(builder, snapshot->commit_identifier);
  pm_cell_string(builder, snapshot->commit_kind);
  pm_cell_integer(builder, snapshot->time_millis);
  pm_cell_string(builder, snapshot->base.name);
  pm_cell_string(builder, snapshot->delta.name);
  pm_cell_string(builder, snapshot->changelog.name);
  pm_cell_member(builder, snapshot->json, "totalRecordCount");
  pm_cell_member(builder, snapshot->json, "deltaRecordCount");
  pm_cell_member(builder, snapshot->json, "changelogRecordCount");
  pm_cell_member(builder, snapshot->json, "watermark");
  pm_cell_member(builder, snapshot->json, "nextRowId");
  pm_cell_string(builder, pm_json_string(snapshot->json, "operation"));
  pm_cell_string(builder, pm_json_string(snapshot->json, "writerVersion"));
  return pm_within(pm_table_builder_end_row(builder), builder->err,
                   "'%s/snapshot/snapshot-%" PRId64 "'", builder->store->branch.path, snapshot->id);
}

static paimon_status unless_gone(paimon_status status) {
  return status == PAIMON_NOT_FOUND ? PAIMON_OK : status;
}

static paimon_status fill_snapshots(pm_table_builder *builder) {
  const pm_branch *branch = &builder->store->branch;
  pm_ids ids;
  PM_TRY(pm_branch_ids(&ids, &builder->arena, branch, "snapshot", builder->err));
  for (size_t i = 0; i < ids.count; i++) {
    pm_snapshot *snapshot;
    paimon_status status = pm_branch_snapshot(&snapshot, branch, ids.items[i], builder->err);
    if (status == PAIMON_OK) {
      status = put_snapshot(builder, snapshot);
      pm_release(snapshot);
    }
    PM_TRY(unless_gone(status));
  }
  return PAIMON_OK;
}

const pm_system_table pm_snapshots_table = {
    "snapshots",
    "ROW<snapshot_id BIGINT NOT NULL, schema_id BIGINT NOT NULL, commit_user STRING NOT NULL, "
    "commit_identifier BIGINT NOT NULL, commit_kind STRING NOT NULL, "
    "commit_time TIMESTAMP(3) NOT NULL, base_manifest_list STRING NOT NULL, "
    "delta_manifest_list STRING NOT NULL, changelog_manifest_list STRING, "
    "total_record_count BIGINT, delta_record_count BIGINT, changelog_record_count BIGINT, "
    "watermark BIGINT, next_row_id BIGINT, operation STRING, writer_version STRING>",
    fill_snapshots, .needs_no_snapshot = false};

/* Prints a duration as Java does, such as PT1H30M0.5S. */
static void print_duration(pm_buffer *out, pm_int128 nanos) {
  const int64_t seconds = (int64_t)(nanos / PM_NANOS_PER_SECOND);
  int fraction = (int)(nanos % PM_NANOS_PER_SECOND);
  pm_buffer_text(out, "PT");
  if (seconds >= 3600) {
    pm_buffer_format(out, "%" PRId64 "H", seconds / 3600);
  }
  if (seconds % 3600 >= 60) {
    pm_buffer_format(out, "%" PRId64 "M", seconds % 3600 / 60);
  }
  if (fraction != 0) {
    int digits = 9;
    for (; fraction % 10 == 0; fraction /= 10) {
      digits--;
    }
    pm_buffer_format(out, "%" PRId64 ".%0*dS", seconds % 60, digits, fraction);
  } else if (seconds % 60 != 0 || seconds == 0) {
    pm_buffer_format(out, "%" PRId64 "S", seconds % 60);
  }
}

static paimon_status put_tag(pm_table_builder *builder, const char *name, const pm_snapshot *tag) {
  pm_tag_term term;
  PM_TRY(pm_tag_term_of(&term, tag, builder->err));
  pm_cell_string(builder, name);
  pm_cell_integer(builder, tag->id);
  pm_cell_integer(builder, tag->schema_id);
  pm_cell_integer(builder, tag->time_millis);
  pm_cell_member(builder, tag->json, "totalRecordCount");
  pm_cell_count(builder, term.created_millis);
  if (term.retained_nanos >= 0) {
    print_duration(&builder->text, term.retained_nanos);
    pm_cell_text(builder);
  } else {
    pm_cell_null(builder);
  }
  return pm_table_builder_end_row(builder);
}

static paimon_status fill_tags(pm_table_builder *builder) {
  const pm_branch *branch = &builder->store->branch;
  pm_names names;
  PM_TRY(pm_branch_names(&names, &builder->arena, branch, "tag", builder->err));
  for (size_t i = 0; i < names.count; i++) {
    pm_snapshot *tag;
    paimon_status status = pm_branch_tag(&tag, branch, names.items[i], builder->err);
    if (status == PAIMON_OK) {
      status = pm_within(put_tag(builder, names.items[i], tag), builder->err, "'%s/tag/tag-%s'",
                         branch->path, names.items[i]);
      pm_release(tag);
    }
    PM_TRY(unless_gone(status));
  }
  return PAIMON_OK;
}

const pm_system_table pm_tags_table = {
    "tags",
    "ROW<tag_name STRING NOT NULL, snapshot_id BIGINT NOT NULL, schema_id BIGINT NOT NULL, "
    "commit_time TIMESTAMP(3) NOT NULL, record_count BIGINT, create_time TIMESTAMP(3), "
    "time_retained STRING>",
    fill_tags, .needs_no_snapshot = true};

static paimon_status fill_branches(pm_table_builder *builder) {
  paimon_error *err = builder->err;
  pm_branch root = builder->store->branch;
  root.path = builder->store->path;
  pm_names names;
  PM_TRY(pm_branch_names(&names, &builder->arena, &root, "branch", err));
  for (size_t i = 0; i < names.count; i++) {
    pm_branch branch;
    pm_path_info info;
    PM_TRY(pm_branch_init(&branch, &builder->arena, root.fs, root.context, root.path,
                          names.items[i], err));
    PM_TRY(root.fs->stat(&info, root.fs, branch.path, err));
    if (info.kind == PM_PATH_DIRECTORY) {
      pm_cell_string(builder, names.items[i]);
      pm_cell_integer(builder, info.modified_millis);
      PM_TRY(pm_table_builder_end_row(builder));
    }
  }
  return PAIMON_OK;
}

const pm_system_table pm_branches_table = {
    "branches", "ROW<branch_name STRING NOT NULL, create_time TIMESTAMP(3) NOT NULL>",
    fill_branches, .needs_no_snapshot = true};

/* Reads a JSON file and calls `put` to add its row. A NULL `path` is reported as out of memory. */
static paimon_status put_file(pm_table_builder *builder, const char *path, const char *name,
                              paimon_status (*put)(pm_table_builder *, const char *,
                                                   const pm_json *)) {
  paimon_error *err = builder->err;
  PM_ALLOCATED(path);
  PM_TRY(pm_allowed_read_all(&builder->text, &builder->store->branch, path, err));
  const pm_json *json;
  const paimon_status status =
      pm_json_parse(&json, &builder->arena, pm_buffer_slice(&builder->text), err);
  builder->text.size = 0;
  return pm_within(status == PAIMON_OK ? put(builder, name, json) : status, err, "'%s'", path);
}

static paimon_status put_consumer(pm_table_builder *builder, const char *name,
                                  const pm_json *consumer) {
  int64_t next;
  PM_TRY(pm_json_integer(&next, consumer, "nextSnapshot", true, builder->err));
  pm_cell_string(builder, name);
  pm_cell_integer(builder, next);
  return pm_table_builder_end_row(builder);
}

static paimon_status fill_consumers(pm_table_builder *builder) {
  const pm_branch *branch = &builder->store->branch;
  pm_names names;
  PM_TRY(pm_branch_names(&names, &builder->arena, branch, "consumer", builder->err));
  for (size_t i = 0; i < names.count; i++) {
    const char *path =
        pm_arena_format(&builder->arena, "%s/consumer/consumer-%s", branch->path, names.items[i]);
    PM_TRY(unless_gone(put_file(builder, path, names.items[i], put_consumer)));
  }
  return PAIMON_OK;
}

const pm_system_table pm_consumers_table = {
    "consumers", "ROW<consumer_id STRING NOT NULL, next_snapshot_id BIGINT NOT NULL>",
    fill_consumers, .needs_no_snapshot = true};

static paimon_status put_statistics(pm_table_builder *builder, const char *name,
                                    const pm_json *statistics) {
  (void)name;
  pm_cell_member(builder, statistics, "snapshotId");
  pm_cell_member(builder, statistics, "schemaId");
  pm_cell_member(builder, statistics, "mergedRecordCount");
  pm_cell_member(builder, statistics, "mergedRecordSize");
  const pm_json *columns = pm_json_member(statistics, "colStats");
  if (columns != NULL) {
    pm_json_print_indented(&builder->text, columns);
  } else {
    pm_buffer_text(&builder->text, "null");
  }
  pm_cell_text(builder);
  return pm_table_builder_end_row(builder);
}

static paimon_status fill_statistics(pm_table_builder *builder) {
  const pm_store *store = builder->store;
  const char *name =
      store->snapshot == NULL ? NULL : pm_json_string(store->snapshot->json, "statistics");
  if (name == NULL) {
    return PAIMON_OK;
  }
  if (strchr(name, '/') != NULL) {
    return pm_corrupt(builder->err, "a snapshot of '%s' has statistics outside the table: '%s'",
                      store->path, name);
  }
  return put_file(builder, pm_arena_format(&builder->arena, "%s/statistics/%s", store->path, name),
                  name, put_statistics);
}

const pm_system_table pm_statistics_table = {
    "statistics",
    "ROW<snapshot_id BIGINT NOT NULL, schema_id BIGINT NOT NULL, mergedRecordCount BIGINT, "
    "mergedRecordSize BIGINT, colstat STRING>",
    fill_statistics, .needs_no_snapshot = false};
