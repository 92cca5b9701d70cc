/* What all kinds of catalog share: validating names, and dispatching to the right kind. */
#include "engine/meta/catalog/catalog.h"

#include "engine/base/os/system.h"
#include "engine/meta/options/option_rules.h"

paimon_status pm_catalog_check_name(const char *what, const char *name, paimon_error *err) {
  if (name == NULL || pm_trim(pm_slice_of(name)).size == 0) {
    return pm_invalid(err, "the name of the %s is blank", what);
  }
  bool safe = strcmp(name, ".") != 0 && strcmp(name, "..") != 0;
  for (const char *at = name; *at != 0; at++) {
    safe = safe && *at != '/' && *at != '\\' && (uint8_t)*at >= ' ';
  }
  return safe ? PAIMON_OK : pm_invalid(err, "'%s' cannot be the name of a %s", name, what);
}

paimon_status pm_catalog_check_table(const char *name, paimon_error *err) {
  PM_TRY(pm_catalog_check_name("table", name, err));
  return strchr(name, '$') == NULL
             ? PAIMON_OK
             : pm_invalid(err, "'%s': a $ in a table's name stands for a system table or a branch",
                          name);
}

paimon_status pm_table_name_parse(pm_table_name *out, pm_arena *arena, const char *location,
                                  paimon_error *err) {
  const char *host = strstr(location, "://") + 3;
  const char *last = strrchr(host, '/');
  const char *above = last == NULL ? NULL : pm_memrchr(host, '/', (size_t)(last - host));
  if (above == NULL || last - above < 4 || strncmp(last - 3, ".db", 3) != 0) {
    /* The message quotes only the scheme, because the rest may hold a password. */
    return pm_invalid(err,
                      "this URL must name a table of a %s catalog, as in '%.*shost/shop.db/orders'",
                      pm_catalog_kind_of(location)->name, (int)(host - location), location);
  }
  out->table = last + 1;
  PM_ALLOCATED(out->catalog = pm_arena_copy(arena, location, (size_t)(above - location)));
  PM_ALLOCATED(out->database = pm_arena_copy(arena, above + 1, (size_t)(last - above - 4)));
  PM_TRY(pm_catalog_check_name("database", out->database, err));
  return pm_catalog_check_table(out->table, err);
}

paimon_status pm_catalog_open_table(paimon_context **out, paimon_context *context,
                                    const char *location, paimon_error *err) {
  /* Start from the user's own context, so that one table never gets another's credentials. */
  while (context->parent != NULL) {
    context = context->parent;
  }
  return pm_catalog_kind_of(location)->open_table(out, context, location, err);
}

const pm_branch_ops *pm_catalog_ops(const pm_branch *branch) {
  static const pm_branch_ops none = {0};
  const pm_catalog_table *table = branch->context->catalog_table;
  if (table == NULL) {
    return &none;
  }
  const pm_branch_ops *ops =
      strcmp(branch->name, "main") == 0 ? table->main_ops : table->branch_ops;
  return ops != NULL ? ops : &none;
}

paimon_status pm_branch_check_writable(const pm_branch *branch, const pm_options *options,
                                       paimon_error *err) {
  if (pm_catalog_ops(branch)->registers_partitions) {
    return pm_options_allow_except(options, PM_OPT_METASTORE_PARTITIONED_TABLE, PM_WRITING, err);
  }
  return pm_options_allow(options, PM_WRITING, err);
}
