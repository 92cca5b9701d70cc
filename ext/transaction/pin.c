#include "ext/transaction/pin.h"

#include "ext/cursor/plan_state.h"
#include "ext/table/location.h"
#include "ext/transaction/writer.h"
#include "paimonlite/paimon_catalog.h"
#include "paimonlite/sys/definition.h"
#include "paimonlite/sys/os.h"
#include "paimonlite/sys/planner.h"

enum { MOST_IDLE_PINS = 16 };

static void pin_free(pin *p) {
  plan_states_free(p->states);
  paimon_table_free(p->opened);
  sqlite3_free(p->key);
  free(p->directory);
  free(p);
}

static void cut_list(pin **link, size_t kept) {
  for (; kept > 0 && *link != NULL; kept--) {
    link = &(*link)->next;
  }
  for (pin *p; (p = *link) != NULL; pin_free(p)) {
    *link = p->next;
  }
}

/* Moves a pin to the idle list. It keeps only its key and its open table. */
static void make_idle(connection *c, pin *p) {
  plan_states_free(p->states);
  free(p->directory);
  *p = (pin){.next = c->idle_pins, .key = p->key, .opened = p->opened};
  c->idle_pins = p;
}

/* Takes the pin with this key off the idle list. Returns NULL if there is none, or if its table has
 * changed since. */
static pin *take_idle(connection *c, const char *key) {
  pin **link = &c->idle_pins;
  while (*link != NULL && strcmp((*link)->key, key) != 0) {
    link = &(*link)->next;
  }
  pin *p = *link;
  if (p == NULL) {
    return NULL;
  }
  *link = p->next;
  if (paimon_table_is_current(p->opened)) {
    return p;
  }
  pin_free(p);
  return NULL;
}

void pins_drop_unused(connection *c) {
  if (c->cursor_count > 0 || c->transaction.participants > 0) {
    return;
  }
  for (pin *p = c->pins, *next; p != NULL; p = next) {
    next = p->next;
    if (p->key != NULL && !p->retired && !p->is_time_travel &&
        paimon_os_is_absolute(paimon_table_directory(p->opened))) {
      make_idle(c, p);
    } else {
      pin_free(p);
    }
  }
  c->pins = NULL;
  int64_t cache = 0;
  paimon_error ignored;
  paimon_context_get(&cache, c->context, "cache", &ignored);
  cut_list(&c->idle_pins, cache > 0 ? MOST_IDLE_PINS : 0);
  paimon_context_trim(c->context);
}

void pins_free(connection *c) {
  cut_list(&c->pins, 0);
  cut_list(&c->idle_pins, 0);
}

bool pin_is_in_use(const pin *p) {
  const plan_state *state = p->states;
  while (state != NULL && state->users == 0) {
    state = state->next;
  }
  return state != NULL || p->readers > 0;
}

/* Adds a pin to the connection, and frees the retired pins that no cursor uses. */
static void add_pin(connection *c, pin *added) {
  for (pin **link = &c->pins; *link != NULL;) {
    pin *p = *link;
    if (!p->retired || pin_is_in_use(p)) {
      link = &p->next;
    } else {
      *link = p->next;
      pin_free(p);
    }
  }
  added->serial = ++c->pin_count;
  added->next = c->pins;
  c->pins = added;
}

void pins_enter(connection *c) {
  if (c->cursor_count++ == 0) {
    c->stats = (scan_stats){0};
    c->last_poll = 0;
  }
  watcher_begin_reading(c);
}

void pins_leave(connection *c) {
  c->replan.declines_sort &= c->replan.stage == REPLAN_REQUESTED;
  if (--c->cursor_count == 0) {
    c->gave_long_decimal = false;
    plan_states_end_statement(c);
    if (c->replan.stage != REPLAN_REQUESTED) {
      c->replan.epoch++;
    }
  }
  pins_drop_unused(c);
}

void pins_retire(connection *c, const paimon_table *changed) {
  for (pin *p = c->pins; p != NULL; p = p->next) {
    if (!p->retired && p->key != NULL && same_directory(p->opened, changed)) {
      p->retired = true;
    }
  }
}

paimon_status pin_directory(const char **out, pin *p, paimon_error *err) {
  paimon_error reason;
  if (!p->knows_directory && paimon_table_check_writable(p->opened, &reason) == PAIMON_OK) {
    ALLOCATED(p->directory = real_directory(paimon_table_directory(p->opened)));
  }
  p->knows_directory = true;
  *out = p->directory;
  return PAIMON_OK;
}

const char *pin_options(const pin *p) {
  char *location_end;
  const size_t size = strtoul(p->key, &location_end, 10);
  return location_end + 1 + size;
}

static char *make_key(const arguments *args, paimon_option version) {
  sqlite3_str *key = sqlite3_str_new(NULL);
  sqlite3_str_appendf(key, "%d:%s%Q%Q", (int)strlen(args->location), args->location, version.key,
                      version.value);
  /* Put "catalog" among the options. writer_get refuses differing options, so a transaction cannot
   * mix writes through a catalog with writes straight to the same directory. */
  sqlite3_str_appendall(key, paimon_is_catalog_url(args->location) ? " catalog" : "");
  for (size_t i = 0; i < args->option_count; i++) {
    sqlite3_str_appendf(key, " %Q=%Q", args->options[i].key, args->options[i].value);
  }
  return sqlite3_str_finish(key);
}

/* Whether a version is a snapshot id. A whole REAL counts, since JavaScript binds numbers so. */
static bool is_whole_number(sqlite3_value *value) {
  const int type = sqlite3_value_type(value);
  return type == SQLITE_INTEGER || (type == SQLITE_FLOAT && sqlite3_value_double(value) ==
                                                                (double)sqlite3_value_int64(value));
}

paimon_status pin_get_committed(pin **out, table *t, sqlite3_value *version, paimon_error *err) {
  connection *c = t->connection;
  paimon_option chosen = {0};
  char id[24];
  if (version != NULL && is_whole_number(version)) {
    sqlite3_snprintf(sizeof id, id, "%lld", sqlite3_value_int64(version));
    chosen = (paimon_option){"scan.snapshot-id", id};
  } else if (version != NULL) {
    chosen.key = "scan.version";
    ALLOCATED(chosen.value = (const char *)sqlite3_value_text(version));
  }
  char *key = make_key(&t->args, chosen);
  ALLOCATED(key);
  for (*out = c->pins; *out != NULL; *out = (*out)->next) {
    if (!(*out)->retired && (*out)->key != NULL && strcmp((*out)->key, key) == 0) {
      sqlite3_free(key);
      return PAIMON_OK;
    }
  }
  pin *p = take_idle(c, key);
  if (p == NULL) {
    p = calloc(1, sizeof *p);
    const paimon_status status =
        p == NULL ? no_memory(err) : table_open(&p->opened, t, (opening){.version = chosen}, err);
    if (status != PAIMON_OK) {
      sqlite3_free(key);
      free(p);
      return status;
    }
  }
  sqlite3_free(p->key);
  if (version == NULL) {
    t->known_rows = paimon_table_stored_rows(p->opened);
  }
  p->key = key;
  p->is_time_travel = version != NULL;
  add_pin(c, p);
  *out = p;
  return PAIMON_OK;
}

/* Updates the writer's view, which is the table with the transaction's changes. Each view gets a
 * new pin, so that no join index or plan state is reused after the rows have changed. */
static paimon_status renew_view(writer *w, paimon_error *err) {
  pin *p = calloc(1, sizeof *p);
  ALLOCATED(p);
  const paimon_status status = paimon_write_view(&p->opened, w->write, err);
  if (status != PAIMON_OK || (w->view != NULL && w->view->opened == p->opened)) {
    pin_free(p);
    return status;
  }
  if (w->view != NULL) {
    w->view->retired = true;
  }
  add_pin(w->connection, p);
  w->view = p;
  return PAIMON_OK;
}

paimon_status pin_get(pin **out, table *t, sqlite3_value *version, paimon_error *err) {
  writer *w;
  TRY(pin_get_committed(out, t, version, err));
  TRY(writer_find(&w, t->connection, *out, err));
  if (w != NULL && !writer_shows_old_rows(w)) {
    TRY(writer_flush(w, err));
    if (w->view == NULL || w->changed_since_view) {
      TRY(renew_view(w, err));
    }
    w->changed_since_view = false;
    *out = w->view;
    t->known_rows = paimon_table_stored_rows(w->view->opened);
  }
  return PAIMON_OK;
}
