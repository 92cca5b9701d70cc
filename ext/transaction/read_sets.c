#include "ext/transaction/read_sets.h"

#include "ext/table/location.h"
#include "ext/transaction/pin.h"
#include "paimonlite/sys/definition.h"

/* The reads of one table through the path `given`. Symbolic links may give it several paths. */
typedef struct reading {
  struct reading *next;
  paimon_read_set *set;
  size_t before_write; /* How many of the set's reads came before a write to the table. */
  /* `given` with links resolved. That takes I/O, so it is NULL until a write needs it. */
  char *directory;
  char given[];
} reading;

static paimon_status find_reading(reading **out, transaction *x, const char *given,
                                  paimon_error *err) {
  for (*out = x->read_sets; *out != NULL; *out = (*out)->next) {
    if (strcmp((*out)->given, given) == 0) {
      return PAIMON_OK;
    }
  }
  const size_t size = strlen(given) + 1;
  reading *r = calloc(1, sizeof *r + size);
  ALLOCATED(r);
  const paimon_status status = paimon_read_set_new(&r->set, err);
  if (status != PAIMON_OK) {
    free(r);
    return status;
  }
  memcpy(r->given, given, size);
  r->next = x->read_sets;
  *out = x->read_sets = r;
  return PAIMON_OK;
}

paimon_status read_sets_add(transaction *x, const paimon_table *opened,
                            const paimon_read_builder *builder, paimon_error *err) {
  if (x->participants == 0) {
    return PAIMON_OK;
  }
  reading *r;
  TRY(find_reading(&r, x, paimon_table_directory(opened), err));
  x->read_count++;
  return paimon_read_set_add(r->set, builder, err);
}

paimon_status read_sets_add_open_cursors(connection *c, paimon_error *err) {
  for (const pin *p = c->pins; p != NULL; p = p->next) {
    /* An outdated pin may predate our own last commit, which would then count as a conflict. */
    if (p->retired || !pin_is_in_use(p)) {
      continue;
    }
    paimon_read_builder *builder;
    TRY(paimon_read_builder_new(&builder, p->opened, err));
    const paimon_status status = read_sets_add(&c->transaction, p->opened, builder, err);
    paimon_read_builder_free(builder);
    TRY(status);
  }
  return PAIMON_OK;
}

paimon_status read_sets_precede_write(transaction *x, const char *directory, paimon_error *err) {
  for (reading *r = x->read_sets; r != NULL; r = r->next) {
    if (r->directory == NULL) {
      ALLOCATED(r->directory = real_directory(r->given));
    }
    if (strcmp(r->directory, directory) == 0) {
      r->before_write = paimon_read_set_count(r->set);
    }
  }
  return PAIMON_OK;
}

paimon_status read_sets_guard_commit(const transaction *x, const char *directory,
                                     paimon_commit *commit, paimon_error *err) {
  for (const reading *r = x->read_sets; r != NULL; r = r->next) {
    if (r->before_write > 0 && strcmp(r->directory, directory) == 0) {
      TRY(paimon_commit_depend_on_reads(commit, r->set, r->before_write, err));
    }
  }
  return PAIMON_OK;
}

void read_sets_free(transaction *x) {
  for (reading *r; (r = x->read_sets) != NULL; free(r)) {
    x->read_sets = r->next;
    paimon_read_set_free(r->set);
    free(r->directory);
  }
}
