/* The catalog API on a warehouse directory, and the interface that a kind of catalog fills in. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "paimonlite/paimon.h"

#include <cmocka.h>

#include "engine/meta/catalog/catalog.h"
#include "engine/meta/manifest/manifest.h"
#include "test/unit/written_rows.h"

static paimon_catalog *catalog;
static const char *warehouse;

static int open_catalog(void **state) {
  static int count;
  (void)state;
  warehouse = pm_arena_format(&arena, "%s/warehouse%d", folder, count++);
  OK(paimon_catalog_open(&catalog, context, pm_arena_format(&arena, "file:%s//", warehouse), &err));
  OK(paimon_catalog_create_database(catalog, "shop", 0, &err));
  OK(paimon_catalog_create_table(catalog, "shop", "orders", "id INT", NULL, 0, 0, &err));
  return 0;
}

static int close_catalog(void **state) {
  (void)state;
  paimon_catalog_free(catalog);
  return 0;
}

static const char *inside(const char *path) {
  return pm_arena_format(&arena, "%s/%s", warehouse, path);
}

static void put_file(const char *path) {
  OK(pm_fs_write_all(&pm_local_fs, inside(path), pm_slice_of("x"), &err));
}

static bool is_there(const char *path) {
  return access(inside(path), F_OK) == 0;
}

/* The tables of `database`, or the databases, each followed by a space. */
static const char *listed(const char *database) {
  paimon_names *names;
  OK(database == NULL ? paimon_catalog_list_databases(&names, catalog, &err)
                      : paimon_catalog_list_tables(&names, catalog, database, &err));
  const char *text = "";
  for (size_t i = 0; i < paimon_names_count(names); i++) {
    text = pm_arena_format(&arena, "%s%s ", text, paimon_names_at(names, i));
  }
  assert_null(paimon_names_at(names, paimon_names_count(names)));
  paimon_names_free(names);
  return text;
}

static void databases(void **state) {
  (void)state;
  paimon_names *names;
  FAILS(paimon_catalog_create_database(catalog, "shop", 0, &err), PAIMON_EXISTS, "'shop'");
  OK(paimon_catalog_create_database(catalog, "shop", PAIMON_IF_NOT_EXISTS, &err));
  OK(paimon_catalog_create_database(catalog, "shop-2", 0, &err));
  OK(paimon_catalog_get_database(catalog, "shop-2", &err));
  assert_string_equal(listed(NULL), "shop shop-2 ");
  assert_string_equal(listed("shop-2"), "");
  OK(paimon_catalog_drop_database(catalog, "shop-2", 0, &err));
  FAILS(paimon_catalog_get_database(catalog, "shop-2", &err), PAIMON_NOT_FOUND, "no database");
  FAILS(paimon_catalog_list_tables(&names, catalog, "shop-2", &err), PAIMON_NOT_FOUND, "database");
  FAILS(paimon_catalog_drop_database(catalog, "shop-2", 0, &err), PAIMON_NOT_FOUND, "no database");
  OK(paimon_catalog_drop_database(catalog, "shop-2", PAIMON_IF_EXISTS, &err));
  FAILS(paimon_catalog_drop_database(catalog, "shop", 0, &err), PAIMON_INVALID, "holds 'orders'");
  FAILS(paimon_catalog_drop_database(catalog, "shop", 64, &err), PAIMON_INVALID, "flags");
  OK(paimon_catalog_drop_database(catalog, "shop", PAIMON_CASCADE, &err));
  assert_string_equal(listed(NULL), "");
}

static void tables(void **state) {
  (void)state;
  paimon_table *opened;
  FAILS(paimon_catalog_create_table(catalog, "shop", "orders", "a INT", NULL, 0, 0, &err),
        PAIMON_EXISTS, "already");
  OK(paimon_catalog_create_table(catalog, "shop", "orders", "a INT, b INT", NULL, 0,
                                 PAIMON_IF_NOT_EXISTS, &err));
  FAILS(paimon_catalog_create_table(catalog, "none", "t", "a INT", NULL, 0, 0, &err),
        PAIMON_NOT_FOUND, "no database 'none'");
  OK(paimon_catalog_get_table(&opened, catalog, "shop", "orders", NULL, 0, &err));
  assert_int_equal(paimon_table_type(opened)->field_count, 1);
  assert_string_equal(paimon_table_name(opened), "shop.orders");
  paimon_table_free(opened);
  OK(paimon_catalog_get_table(&opened, catalog, "shop", "orders$schemas", NULL, 0, &err));
  assert_string_equal(paimon_table_type(opened)->fields[0].name, "schema_id");
  paimon_table_free(opened);
  OK(paimon_catalog_drop_table(catalog, "shop", "orders", 0, &err));
  assert_string_equal(listed("shop"), "");
  FAILS(paimon_catalog_get_table(&opened, catalog, "shop", "orders", NULL, 0, &err),
        PAIMON_NOT_FOUND, "no table 'shop.orders'");
  FAILS(paimon_catalog_drop_table(catalog, "shop", "orders", 0, &err), PAIMON_NOT_FOUND, "table");
  OK(paimon_catalog_drop_table(catalog, "shop", "orders", PAIMON_IF_EXISTS, &err));
}

static void unsafe_names(void **state) {
  (void)state;
  static const char *const names[] = {"", " ", ".", "..", "../shop", "a/b", "a\\b", "a\nb", NULL};
  paimon_table *opened;
  for (size_t i = 0; i < PM_COUNT(names); i++) {
    const char *name = names[i];
    FAILS(paimon_catalog_create_database(catalog, name, 0, &err), PAIMON_INVALID, "name");
    FAILS(paimon_catalog_drop_database(catalog, name, PAIMON_CASCADE, &err), PAIMON_INVALID,
          "name");
    FAILS(paimon_catalog_drop_table(catalog, "shop", name, 0, &err), PAIMON_INVALID, "name");
    FAILS(paimon_catalog_get_table(&opened, catalog, "shop", name, NULL, 0, &err), PAIMON_INVALID,
          "name");
  }
  FAILS(paimon_catalog_get_table(&opened, catalog, "shop", "..$files", NULL, 0, &err),
        PAIMON_INVALID, "name");
  FAILS(paimon_catalog_drop_table(catalog, "shop", "orders$files", 0, &err), PAIMON_INVALID, "a $");
  FAILS(paimon_catalog_create_database(catalog, "sys", 0, &err), PAIMON_INVALID, "system database");
  assert_string_equal(listed("shop"), "orders ");
}

static void a_drop_deletes_nothing_else(void **state) {
  (void)state;
  put_file("shop.db/notes/schema/readme");
  put_file("elsewhere/precious");
  put_file("shop.db/orders/bucket-0/data");
  assert_int_equal(symlink(inside("elsewhere"), inside("shop.db/orders/link")), 0);
  assert_string_equal(listed("shop"), "orders ");
  FAILS(paimon_catalog_drop_table(catalog, "shop", "notes", 0, &err), PAIMON_NOT_FOUND, "no table");
  OK(paimon_catalog_drop_table(catalog, "shop", "orders", 0, &err));
  FAILS(paimon_catalog_drop_database(catalog, "shop", 0, &err), PAIMON_INVALID, "holds 'notes'");
  assert_false(is_there("shop.db/orders"));
  assert_true(is_there("elsewhere/precious") && is_there("shop.db/notes/schema/readme"));
}

static void the_scheme_selects_the_kind(void **state) {
  (void)state;
  assert_string_equal(pm_catalog_kind_of("http://host/shop.db/t")->name, "REST");
  assert_string_equal(pm_catalog_kind_of("https://host")->name, "REST");
  static const char *const warehouses[] = {"", "http", "httpd://host", "/http://a", "s3://b/w"};
  for (size_t i = 0; i < PM_COUNT(warehouses); i++) {
    assert_false(pm_catalog_kind_of(warehouses[i])->is_service);
  }
  pm_table_name name;
  OK(pm_table_name_parse(&name, &arena, "https://host/api/shop.db/orders", &err));
  assert_string_equal(name.catalog, "https://host/api");
  assert_string_equal(name.database, "shop");
  assert_string_equal(name.table, "orders");
  FAILS(pm_table_name_parse(&name, &arena, "https://me:secret@host/orders", &err), PAIMON_INVALID,
        "REST catalog, as in 'https://host/shop.db/orders'");
}

static int commits_seen;

static paimon_status count_and_publish(bool *uncertain, const pm_store *store,
                                       const pm_snapshot *base, pm_slice text,
                                       const pm_buffer *delta, paimon_error *error) {
  commits_seen++;
  assert_int_equal(PM_ITEM_COUNT(*delta, pm_entry), 1);
  const char *path = pm_arena_format(&arena, "%s/snapshot/snapshot-%d", store->branch.path,
                                     base == NULL ? 1 : (int)base->id + 1);
  return store->branch.fs->publish(uncertain, store->branch.fs, path, text, error);
}

/* A catalog that only locks around commits leaves the schemas and snapshots to the files. */
static void a_catalog_may_take_over_commits_alone(void **state) {
  (void)state;
  static const pm_branch_ops ops = {.commit = count_and_publish};
  create(keyed, "bucket=1");
  pm_catalog_table *table = pm_object_new(sizeof *table, NULL);
  table->main_ops = &ops;
  paimon_context *own = context;
  OK(pm_context_derive(&context, own, table, NULL, &err));
  OK(finish(begin_with("[[1,'a']]")));
  OK(finish(begin_with("[[2,'b']]")));
  pm_release(context);
  pm_release(table);
  context = own;
  OK(finish(begin_with("[[3,'c']]")));
  assert_int_equal(commits_seen, 2);
  expect("1,'a' 2,'b' 3,'c'");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test_setup_teardown(databases, open_catalog, close_catalog),
      cmocka_unit_test_setup_teardown(tables, open_catalog, close_catalog),
      cmocka_unit_test_setup_teardown(unsafe_names, open_catalog, close_catalog),
      cmocka_unit_test_setup_teardown(a_drop_deletes_nothing_else, open_catalog, close_catalog),
      cmocka_unit_test(the_scheme_selects_the_kind),
      cmocka_unit_test(a_catalog_may_take_over_commits_alone),
  };
  return cmocka_run_group_tests(tests, set_up_writing, tear_down_writing);
}
