/* A loop over a virtual table has this form:
 *
 *     VFilter    Its P1 is the cursor, and its P2 the address after VNext.
 *       ...      The conditions. Each jumps to VNext if it rejects the row.
 *       ...      The loops over any further tables.
 *       ...      The use of the row: it is grouped, aggregated or returned.
 *     VNext
 */
#include "ext/statement/scan_loop.h"

#include "ext/query/bind/builtins.h"
#include "ext/statement/explain.h"

/* Each list has a space on both sides of every opcode. */
static const char jumps[] =
    " Eq Ne Lt Le Gt Ge ElseEq If IfNot IsNull NotNull Found NotFound Goto Filter SeekRowid"
    " NotExists SeekLT SeekLE SeekGT SeekGE Rewind Last VFilter Yield ";
static const char loop_ends[] = " Next Prev VNext SorterNext ";
static const char row_uses[] = " Compare AggStep ResultRow ";

typedef struct reading {
  scan_loop found;
  const char *plan_text;
  row_tests expected;

  /* The rest is about the latest loop over the plan. */
  int cursor;
  int end; /* The address of its VNext, or 0 once the row has been used. */
  int test_count;
  int last_null_test; /* The address of the latest IsNull among the tests. */
  uint64_t columns_read;
} reading;

static bool is_among(sqlite3_stmt *program, const char *opcodes) {
  const char *opcode = (const char *)sqlite3_column_text(program, OPCODE);
  char word[32];
  sqlite3_snprintf(sizeof word, word, " %s ", opcode != NULL ? opcode : "?");
  return strstr(opcodes, word) != NULL;
}

static void read_test(reading *r, sqlite3_stmt *program, int address) {
  /* An IN tests for NULL just before it searches its list, and we count the two as one. */
  const bool ends_in = explain_has(program, OPCODE, "NotFound") && address - r->last_null_test <= 2;
  if (explain_has(program, OPCODE, "IsNull")) {
    r->last_null_test = address;
  }
  r->test_count += !ends_in;
  r->found.filters |=
      r->test_count > r->expected.count || (r->columns_read & ~r->expected.columns) != 0;
}

static void read_loop_body(reading *r, sqlite3_stmt *program, int address) {
  const int p2 = sqlite3_column_int(program, P2);
  if (is_among(program, row_uses)) {
    r->end = 0;
  } else if (explain_has(program, OPCODE, "VColumn") &&
             sqlite3_column_int(program, P1) == r->cursor) {
    r->columns_read |= (uint64_t)1 << (unsigned)p2 % 64;
  } else if (p2 == r->end && is_among(program, jumps)) {
    read_test(r, program, address);
  } else if (is_among(program, " SeekRowid SeekLT SeekLE SeekGT SeekGE Rewind Last VFilter ")) {
    r->found.filters = true; /* This is an outer join or a subquery, whose tests jump elsewhere. */
  }
}

static void start_loop(reading *r, sqlite3_stmt *program) {
  r->found.has_call = true;
  r->cursor = sqlite3_column_int(program, P1);
  r->end = sqlite3_column_int(program, P2) - 1;
  r->test_count = 0;
  r->last_null_test = 0;
  r->columns_read = 0;
}

static void read_instruction(reading *r, sqlite3_stmt *program) {
  const int address = sqlite3_column_int(program, ADDRESS);
  if (address < r->end) {
    read_loop_body(r, program, address);
  }
  if (explain_has(program, OPCODE, "VFilter")) {
    if (explain_has(program, P4, r->plan_text)) {
      start_loop(r, program);
    } else {
      r->found.has_other_call = true;
    }
  }
}

paimon_status scan_loop_find(scan_loop *out, sqlite3_stmt *statement, const char *plan_text,
                             row_tests expected, paimon_error *err) {
  sqlite3_stmt *program;
  TRY(explain_prepare(&program, statement, err));
  reading r = {.plan_text = plan_text, .expected = expected};
  while (sqlite3_step(program) == SQLITE_ROW) {
    read_instruction(&r, program);
  }
  *out = r.found;
  return host_status(sqlite3_db_handle(statement), sqlite3_finalize(program), err);
}

/* Whether the instruction calls a function that is not SQLite's own. Its P4 is like "f(2)". */
static bool calls_foreign_function(builtins *host, sqlite3_stmt *program) {
  if (!is_among(program, " Function AggStep ")) {
    return false;
  }
  const char *text = (const char *)sqlite3_column_text(program, P4);
  char name[64];
  sqlite3_snprintf(sizeof name, name, "%s", text != NULL ? text : "");
  name[strcspn(name, "(")] = 0;
  sql_fold_case(name);
  return !builtins_have(host, name);
}

bool scan_loop_may_follow_effects(connection *c, sqlite3_stmt *statement, const char *plan_text) {
  paimon_error ignored;
  sqlite3_stmt *program;
  if (explain_prepare(&program, statement, &ignored) != PAIMON_OK) {
    return true;
  }
  builtins host = {.connection = c};
  int call = -1; /* The address of the plan's latest VFilter. */
  bool returns = false;
  bool calls_foreign = false;
  bool is_in_outer_loop = false;
  bool follows = false;
  while (sqlite3_step(program) == SQLITE_ROW) {
    if (explain_has(program, OPCODE, "VFilter") && explain_has(program, P4, plan_text)) {
      call = sqlite3_column_int(program, ADDRESS);
      follows |= returns || calls_foreign;
    }
    returns |= explain_has(program, OPCODE, "ResultRow");
    calls_foreign |= calls_foreign_function(&host, program);
    is_in_outer_loop |= is_among(program, loop_ends) && sqlite3_column_int(program, P2) <= call;
  }
  builtins_release(&host);
  /* An outer loop may run its later instructions before it first reaches ours. And if we did not
   * find our loop, it may be anywhere. */
  follows |= calls_foreign && (is_in_outer_loop || call < 0);
  return sqlite3_finalize(program) != SQLITE_OK || follows;
}

static bool next_is(sqlite3_stmt *program, const char *opcode) {
  return sqlite3_step(program) == SQLITE_ROW && explain_has(program, OPCODE, opcode);
}

/* Reads the instructions after a VFilter for as long as they are those of a lone min(). */
static bool read_min_loop(min_call *out, sqlite3_stmt *program) {
  const int cursor = sqlite3_column_int(program, P1);
  const int body = sqlite3_column_int(program, ADDRESS) + 1;
  if (!next_is(program, "VColumn") || sqlite3_column_int(program, P1) != cursor) {
    return false;
  }
  out->column = (uint32_t)sqlite3_column_int(program, P2);
  const int value = sqlite3_column_int(program, P3);
  if (!next_is(program, "CollSeq")) {
    return false;
  }
  /* P4 is the collation, a dash and an encoding. */
  const char *collation = (const char *)sqlite3_column_text(program, P4);
  const char *dash = collation != NULL ? strrchr(collation, '-') : NULL;
  if (dash == NULL) {
    return false;
  }
  sqlite3_snprintf(sizeof out->collation, out->collation, "%.*s", (int)(dash - collation),
                   collation);
  return next_is(program, "AggStep") && explain_has(program, P4, "min(1)") &&
         sqlite3_column_int(program, P2) == value && next_is(program, "VNext") &&
         sqlite3_column_int(program, P1) == cursor && sqlite3_column_int(program, P2) == body;
}

bool scan_loop_only_feeds_min(min_call *out, sqlite3_stmt *statement, const char *plan_text) {
  paimon_error ignored;
  sqlite3_stmt *program;
  if (explain_prepare(&program, statement, &ignored) != PAIMON_OK) {
    return false;
  }
  int loops = 0;
  bool fits = true;
  while (fits && sqlite3_step(program) == SQLITE_ROW) {
    if (explain_has(program, OPCODE, "VFilter")) {
      fits = ++loops == 1 && explain_has(program, P4, plan_text) && read_min_loop(out, program);
    }
  }
  return sqlite3_finalize(program) == SQLITE_OK && fits && loops == 1;
}
