/* Opens a table from its location and settings, and opens it again at its latest state. */
#include "engine/meta/bare/bare_files.h"
#include "engine/meta/catalog/catalog.h"
#include "engine/meta/paths/path_advice.h"
#include "engine/read/read_builder.h"
#include "engine/read/table.h"
#include "engine/scan/fallback.h"
#include "paimonlite/sys/definition.h"

/* The arguments of opening a table, other than its location. */
typedef struct opening {
  paimon_context *context;
  pm_options options;
  const char *schema;
  bool despite_damage;
} opening;

static paimon_status choose_branch(opening *o, pm_arena *arena, const char *name,
                                   paimon_error *err) {
  const char *other = pm_opt_given(&o->options, PM_OPT_BRANCH);
  if (other != NULL && strcmp(other[0] == 0 ? "main" : other, name[0] == 0 ? "main" : name) != 0) {
    return pm_invalid(err, "both the branch '%s' and the branch '%s' are asked for", other, name);
  }
  const paimon_option branch = {pm_opt_key(PM_OPT_BRANCH), name};
  return pm_options_merge(&o->options, arena, &o->options, &(pm_options){&branch, 1}, err);
}

/* Removes the suffixes $branch_NAME and $SYSTEM_TABLE from `path`, and selects what they name. A
 * suffix stays if `fs` is not NULL and the path really exists there with the suffix in its name. */
static paimon_status take_suffixes(paimon_table *table, opening *o, const pm_fs *fs, char *path,
                                   paimon_error *err) {
  static const char branch_prefix[] = "branch_";
  for (char *dollar; (dollar = strrchr(path, '$')) != NULL && strchr(dollar, '/') == NULL;) {
    pm_path_info info = {.kind = PM_PATH_ABSENT};
    if (fs != NULL) {
      PM_TRY(fs->stat(&info, fs, path, err));
    }
    if (info.kind != PM_PATH_ABSENT) {
      break;
    }
    *dollar++ = 0;
    if (strncmp(dollar, branch_prefix, sizeof branch_prefix - 1) == 0) {
      return choose_branch(o, &table->arena, dollar + sizeof branch_prefix - 1, err);
    }
    PM_TRY(pm_table_choose_view(table, dollar, err));
  }
  return PAIMON_OK;
}

/* Opens `path` as a Paimon table if it has a schema folder, and otherwise as plain data files. */
static paimon_status open_either(pm_store **out, paimon_table *table, const opening *o,
                                 const pm_fs *fs, const char *path, paimon_error *err) {
  const bool may_be_bare =
      o->schema == NULL && table->view == PM_VIEW_ROWS && o->context->catalog_table == NULL;
  const bool tolerates_damage = table->view == PM_VIEW_METADATA
                                    ? table->system->needs_no_snapshot
                                    : table->view == PM_VIEW_ROWS && o->despite_damage;
  const pm_open_mode mode = table->view == PM_VIEW_CHANGES ? PM_OPEN_FOR_STREAM
                            : tolerates_damage             ? PM_OPEN_DESPITE_DAMAGE
                                                           : PM_OPEN_PLAINLY;
  /* Looking for a remote schema folder costs a request, so first try to open a table. */
  if (!may_be_bare || fs->remote) {
    const paimon_status status =
        pm_store_open_given(out, o->context, fs, path, &o->options, o->schema, mode, err);
    if (!may_be_bare || status != PAIMON_NOT_FOUND) {
      return status;
    }
  }
  const char *schemas = pm_arena_format(&table->arena, "%s/schema", path);
  PM_ALLOCATED(schemas);
  pm_path_info info;
  PM_TRY(fs->stat(&info, fs, schemas, err));
  if (info.kind == PM_PATH_DIRECTORY) {
    return pm_store_open_given(out, o->context, fs, path, &o->options, NULL, mode, err);
  }
  if (!fs->remote) {
    PM_TRY(pm_path_check_bare(fs, path, err));
  }
  return pm_bare_files_open(out, o->context, fs, path, &o->options, err);
}

static paimon_status open_store(paimon_table *table, const opening *o, const pm_fs *fs,
                                const char *path, paimon_error *err) {
  pm_store *store;
  PM_TRY(open_either(&store, table, o, fs, path, err));
  table->store = store;
  if (store->listing != NULL && table->view != PM_VIEW_ROWS) {
    return pm_invalid(err, "'%s' is a format table, which has no $%s", path,
                      pm_table_view_name(table));
  }
  if (table->view != PM_VIEW_METADATA && table->view != PM_VIEW_CHANGES) {
    PM_TRY(pm_fallback_open(&store, table->store, err));
    table->fallback = store;
  }
  return pm_table_describe(table, err);
}

static paimon_status open_in_catalog(paimon_table *table, opening *o, const char *given,
                                     paimon_error *err) {
  char *location = pm_arena_text(&table->arena, given);
  PM_ALLOCATED(location);
  PM_TRY(take_suffixes(table, o, NULL, location, err));
  paimon_context *context;
  PM_TRY(pm_catalog_open_table(&context, o->context, location, err));
  const pm_catalog_table *found = context->catalog_table;
  table->from_catalog = true;
  const opening derived = {context, o->options, found->format_schema, o->despite_damage};
  paimon_status status;
  if (o->schema != NULL) {
    status = pm_invalid(err, "the catalog has the schema of '%s', so it refuses a given schema",
                        location);
  } else if (found->format_schema != NULL && pm_opt_given(&o->options, PM_OPT_BRANCH) != NULL) {
    status =
        pm_invalid(err, "'%s' is a format table from a catalog, so it refuses a branch", location);
  } else {
    status = open_store(table, &derived, found->fs, found->path, err);
  }
  pm_release(context);
  return status;
}

static void drop_last_slashes(char *path) {
  for (size_t size = strlen(path); size > 1 && path[size - 1] == '/'; size--) {
    path[size - 1] = 0;
  }
}

static paimon_status open_location(paimon_table *table, opening *o, const char *location,
                                   paimon_error *err) {
  if (pm_catalog_kind_of(location)->is_service) {
    return open_in_catalog(table, o, location, err);
  }
  const pm_fs *fs;
  const char *given;
  PM_TRY(pm_fs_resolve(&fs, &given, o->context->storage, location, err));
  char *path = pm_arena_text(&table->arena, given);
  PM_ALLOCATED(path);
  drop_last_slashes(path);
  PM_TRY(take_suffixes(table, o, fs, path, err));
  drop_last_slashes(path);
  return open_store(table, o, fs, path, err);
}

/* Copies the settings. A caller built with an earlier release passes a shorter struct. One built
 * with a later release passes a longer one, whose extra members must be zero. */
static paimon_status copy_settings(paimon_table_settings *out, const paimon_table_settings *given,
                                   paimon_error *err) {
  *out = (paimon_table_settings){0};
  if (given == NULL) {
    return PAIMON_OK;
  }
  if (given->size < offsetof(paimon_table_settings, context) + sizeof given->context) {
    return pm_invalid(err, "the size of paimon_table_settings is not set");
  }
  for (size_t i = sizeof *out; i < given->size; i++) {
    if (((const uint8_t *)given)[i] != 0) {
      return pm_unsupported(err, "paimon_table_settings of a later release are not supported");
    }
  }
  memcpy(out, given, PM_MIN(given->size, sizeof *out));
  return PAIMON_OK;
}

/* Converts the caller's settings. `context` is used unless they name one. */
static paimon_status take_settings(opening *out, pm_arena *arena, paimon_context *context,
                                   const paimon_table_settings *given, paimon_error *err) {
  paimon_table_settings settings;
  PM_TRY(copy_settings(&settings, given, err));
  *out = (opening){settings.context != NULL ? settings.context : context,
                   {settings.options, settings.option_count},
                   settings.schema,
                   settings.despite_damage != 0};
  return settings.branch == NULL ? PAIMON_OK : choose_branch(out, arena, settings.branch, err);
}

static paimon_status open_with(paimon_table *table, paimon_context *context, const char *location,
                               const paimon_table_settings *given, paimon_error *err) {
  opening o;
  PM_TRY(take_settings(&o, &table->arena, context, given, err));
  if (o.context != context) {
    return pm_invalid(err, "the settings name another context than the call");
  }
  return open_location(table, &o, location, err);
}

paimon_status paimon_table_open_with(paimon_table **out, paimon_context *context,
                                     const char *location, const paimon_table_settings *settings,
                                     paimon_error *err) {
  PM_TRY(pm_table_new(out, err));
  return pm_release_if_failed(out, open_with(*out, context, location, settings, err));
}

paimon_status paimon_table_open(paimon_table **out, paimon_context *context, const char *location,
                                const paimon_option *options, size_t option_count,
                                paimon_error *err) {
  const paimon_table_settings settings = {
      .size = sizeof settings, .options = options, .option_count = option_count};
  return paimon_table_open_with(out, context, location, &settings, err);
}

const char *paimon_table_directory(const paimon_table *table) {
  return table->store->branch.path;
}

static paimon_status check_reopening(const paimon_table *table, const opening *o,
                                     paimon_error *err) {
  if (table->store->overlay != NULL || table->since != NULL) {
    return pm_invalid(err, "the view of a write, or a difference, cannot be opened again");
  }
  const paimon_context *own = table->store->context;
  const char *refused = o->schema != NULL                                  ? "a given schema"
                        : o->context != own && o->context != own->parent   ? "another file system"
                        : pm_opt_given(&o->options, PM_OPT_BRANCH) != NULL ? "a branch"
                                                                           : NULL;
  return refused != NULL && table->from_catalog && table->store->listing != NULL
             ? pm_invalid(err, "'%s' is a format table from a catalog, so it refuses %s",
                          table->name, refused)
             : PAIMON_OK;
}

static paimon_status reopen(paimon_table *table, const paimon_table *from,
                            const paimon_table_settings *given, paimon_error *err) {
  const pm_store *store = from->store;
  opening o;
  PM_TRY(take_settings(&o, &table->arena, store->context, given, err));
  PM_TRY(check_reopening(from, &o, err));
  PM_TRY(pm_options_merge(&o.options, &table->arena, &store->overrides, &o.options, err));
  table->view = from->view;
  table->system = from->system;
  const char *in_catalog = pm_catalog_location(&store->branch);
  if (in_catalog != NULL) {
    return open_in_catalog(table, &o, in_catalog, err);
  }
  /* Keep a schema that the caller gave earlier, unless another branch is now being opened. */
  const char *branch = pm_opt_given(&o.options, PM_OPT_BRANCH);
  if (o.schema == NULL &&
      strcmp(branch == NULL || branch[0] == 0 ? "main" : branch, store->branch.name) == 0) {
    o.schema = store->given_schema;
    PM_ALLOCATED(table->name = pm_arena_text(&table->arena, from->name));
  }
  table->from_catalog = from->from_catalog;
  return o.context == store->context ? open_store(table, &o, store->branch.fs, store->path, err)
                                     : open_location(table, &o, store->path, err);
}

paimon_status paimon_table_reopen(paimon_table **out, const paimon_table *table,
                                  const paimon_table_settings *settings, paimon_error *err) {
  PM_TRY(pm_table_new(out, err));
  return pm_release_if_failed(out, reopen(*out, table, settings, err));
}

paimon_status paimon_read_builder_reopen(paimon_read_builder *builder,
                                         const paimon_table_settings *settings, paimon_error *err) {
  paimon_table *table;
  PM_TRY(paimon_table_reopen(&table, builder->table, settings, err));
  return pm_builder_take_table(builder, table, err);
}
