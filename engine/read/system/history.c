/* $snapshots, $tags, $branches, $consumers and $statistics. Whatever another process removes
 * between listing and reading is left out. */
#include <inttypes.h>

#include "engine/data/text/calendar.h"
#include "engine/meta/history/tag.h"
#include "engine/meta/paths/allowed_paths.h"
#include "engine/read/system/table_builder.h"

static paimon_status put_snapshot(pm_table_builder *sheet, const pm_snapshot *snapshot) {
  pm_cell_integer(sheet, snapshot->id);
  pm_cell_integer(sheet, snapshot->schema_id);
  pm_cell_string(sheet, snapshot->commit_user);
  pm_cell_integer(sheet, snapshot->commit_identifier);
  pm_cell_string(sheet, snapshot->commit_kind);
  pm_cell_integer(sheet, snapshot->time_millis);
  pm_cell_string(sheet, snapshot->base.name);
  pm_cell_string(sheet, snapshot->delta.name);
  pm_cell_string(sheet, snapshot->changelog.name);
  pm_cell_member(sheet, snapshot->json, "totalRecordCount");
  pm_cell_member(sheet, snapshot->json, "deltaRecordCount");
  pm_cell_member(sheet, snapshot->json, "changelogRecordCount");
  pm_cell_member(sheet, snapshot->json, "watermark");
  pm_cell_member(sheet, snapshot->json, "nextRowId");
  pm_cell_string(sheet, pm_json_string(snapshot->json, "operation"));
  pm_cell_string(sheet, pm_json_string(snapshot->json, "writerVersion"));
  return pm_within(pm_table_builder_end_row(sheet), sheet->err,
                   "'%s/snapshot/snapshot-%" PRId64 "'", sheet->store->branch.path, snapshot->id);
}

static paimon_status unless_gone(paimon_status status) {
  return status == PAIMON_NOT_FOUND ? PAIMON_OK : status;
}

paimon_status pm_list_snapshots(pm_table_builder *sheet) {
  const pm_branch *branch = &sheet->store->branch;
  pm_ids ids;
  PM_TRY(pm_branch_ids(&ids, &sheet->arena, branch, "snapshot", sheet->err));
  for (size_t i = 0; i < ids.count; i++) {
    pm_snapshot *snapshot;
    paimon_status status = pm_branch_snapshot(&snapshot, branch, ids.items[i], sheet->err);
    if (status == PAIMON_OK) {
      status = put_snapshot(sheet, snapshot);
      pm_release(snapshot);
    }
    PM_TRY(unless_gone(status));
  }
  return PAIMON_OK;
}

/* As Java prints a Duration: PT1H30M0.5S. */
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

static paimon_status put_tag(pm_table_builder *sheet, const char *name, const pm_snapshot *tag) {
  pm_tag_term term;
  PM_TRY(pm_tag_term_of(&term, tag, sheet->err));
  pm_cell_string(sheet, name);
  pm_cell_integer(sheet, tag->id);
  pm_cell_integer(sheet, tag->schema_id);
  pm_cell_integer(sheet, tag->time_millis);
  pm_cell_member(sheet, tag->json, "totalRecordCount");
  pm_cell_count(sheet, term.created_millis);
  if (term.retained_nanos >= 0) {
    print_duration(&sheet->text, term.retained_nanos);
    pm_cell_text(sheet);
  } else {
    pm_cell_null(sheet);
  }
  return pm_table_builder_end_row(sheet);
}

paimon_status pm_list_tags(pm_table_builder *sheet) {
  const pm_branch *branch = &sheet->store->branch;
  pm_names names;
  PM_TRY(pm_branch_names(&names, &sheet->arena, branch, "tag", sheet->err));
  for (size_t i = 0; i < names.count; i++) {
    pm_snapshot *tag;
    paimon_status status = pm_branch_tag(&tag, branch, names.items[i], sheet->err);
    if (status == PAIMON_OK) {
      status = pm_within(put_tag(sheet, names.items[i], tag), sheet->err, "'%s/tag/tag-%s'",
                         branch->path, names.items[i]);
      pm_release(tag);
    }
    PM_TRY(unless_gone(status));
  }
  return PAIMON_OK;
}

paimon_status pm_list_branches(pm_table_builder *sheet) {
  paimon_error *err = sheet->err;
  pm_branch root = sheet->store->branch;
  root.path = sheet->store->path;
  pm_names names;
  PM_TRY(pm_branch_names(&names, &sheet->arena, &root, "branch", err));
  for (size_t i = 0; i < names.count; i++) {
    pm_branch branch;
    pm_path_info info;
    PM_TRY(pm_branch_init(&branch, &sheet->arena, root.fs, root.context, root.path, names.items[i],
                          err));
    PM_TRY(root.fs->stat(&info, root.fs, branch.path, err));
    if (info.kind == PM_PATH_DIRECTORY) {
      pm_cell_string(sheet, names.items[i]);
      pm_cell_integer(sheet, info.modified_millis);
      PM_TRY(pm_table_builder_end_row(sheet));
    }
  }
  return PAIMON_OK;
}

/* Adds the row that `put` makes of a JSON file. `path` is NULL if making it ran out of memory. */
static paimon_status put_file(pm_table_builder *sheet, const char *path, const char *name,
                              paimon_status (*put)(pm_table_builder *, const char *,
                                                   const pm_json *)) {
  paimon_error *err = sheet->err;
  PM_ALLOCATED(path);
  PM_TRY(pm_allowed_read_all(&sheet->text, &sheet->store->branch, path, err));
  const pm_json *json;
  const paimon_status status =
      pm_json_parse(&json, &sheet->arena, pm_buffer_slice(&sheet->text), err);
  sheet->text.size = 0;
  return pm_within(status == PAIMON_OK ? put(sheet, name, json) : status, err, "'%s'", path);
}

static paimon_status put_consumer(pm_table_builder *sheet, const char *name,
                                  const pm_json *consumer) {
  int64_t next;
  PM_TRY(pm_json_integer(&next, consumer, "nextSnapshot", true, sheet->err));
  pm_cell_string(sheet, name);
  pm_cell_integer(sheet, next);
  return pm_table_builder_end_row(sheet);
}

paimon_status pm_list_consumers(pm_table_builder *sheet) {
  const pm_branch *branch = &sheet->store->branch;
  pm_names names;
  PM_TRY(pm_branch_names(&names, &sheet->arena, branch, "consumer", sheet->err));
  for (size_t i = 0; i < names.count; i++) {
    const char *path =
        pm_arena_format(&sheet->arena, "%s/consumer/consumer-%s", branch->path, names.items[i]);
    PM_TRY(unless_gone(put_file(sheet, path, names.items[i], put_consumer)));
  }
  return PAIMON_OK;
}

static paimon_status put_statistics(pm_table_builder *sheet, const char *name,
                                    const pm_json *statistics) {
  (void)name;
  pm_cell_member(sheet, statistics, "snapshotId");
  pm_cell_member(sheet, statistics, "schemaId");
  pm_cell_member(sheet, statistics, "mergedRecordCount");
  pm_cell_member(sheet, statistics, "mergedRecordSize");
  const pm_json *columns = pm_json_member(statistics, "colStats");
  if (columns != NULL) {
    pm_json_print_indented(&sheet->text, columns);
  } else {
    pm_buffer_text(&sheet->text, "null");
  }
  pm_cell_text(sheet);
  return pm_table_builder_end_row(sheet);
}

paimon_status pm_list_statistics(pm_table_builder *sheet) {
  const pm_store *store = sheet->store;
  const char *name =
      store->snapshot == NULL ? NULL : pm_json_string(store->snapshot->json, "statistics");
  if (name == NULL) {
    return PAIMON_OK;
  }
  if (strchr(name, '/') != NULL) {
    return pm_corrupt(sheet->err, "a snapshot of '%s' has statistics outside the table: '%s'",
                      store->path, name);
  }
  return put_file(sheet, pm_arena_format(&sheet->arena, "%s/statistics/%s", store->path, name),
                  name, put_statistics);
}
