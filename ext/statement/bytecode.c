#include "ext/statement/bytecode.h"

#include "ext/statement/explain.h"

paimon_status bytecode_writes_virtual_table(bool *out, sqlite3_stmt *statement, paimon_error *err) {
  sqlite3_stmt *program;
  TRY(explain_prepare(&program, statement, err));
  *out = false;
  while (!*out && sqlite3_step(program) == SQLITE_ROW) {
    *out = explain_has(program, OPCODE, "VUpdate");
  }
  return host_status(sqlite3_db_handle(statement), sqlite3_finalize(program), err);
}

/* A comparison has its affinity in P5, and in P4 its collation followed by a dash and an encoding.
 */
static result_traits traits_of_comparison(sqlite3_stmt *program) {
  enum { AFFINITY_MASK = 0x47 };
  static const char *const types[] = {"TEXT", "NUMERIC", "INTEGER", "REAL"};
  const int affinity = (sqlite3_column_int(program, P5) & AFFINITY_MASK) - 'B';
  result_traits traits = {.type =
                              affinity >= 0 && affinity < (int)COUNT(types) ? types[affinity] : ""};
  const char *collation = (const char *)sqlite3_column_text(program, P4);
  const char *dash = collation != NULL ? strrchr(collation, '-') : NULL;
  if (dash != NULL && strncmp(collation, "BINARY-", strlen("BINARY-")) != 0) {
    sqlite3_snprintf(sizeof traits.collation, traits.collation, "%.*s", (int)(dash - collation),
                     collation);
  }
  return traits;
}

/* We explain a query that compares each result with a parameter, which has no traits of its own.
 * Those are the last comparisons before a row is returned. */
paimon_status bytecode_find_result_traits(result_traits *out, sqlite3_stmt *query,
                                          paimon_error *err) {
  const int count = sqlite3_column_count(query);
  sqlite3_str *text = sqlite3_str_new(NULL);
  sqlite3_str_appendall(text, "EXPLAIN WITH \"results#\"");
  for (int i = 0; i < count; i++) {
    out[i] = (result_traits){.type = ""};
    sqlite3_str_appendf(text, "%sc%d", i > 0 ? ", " : "(", i);
  }
  sqlite3_str_appendf(text, ") AS MATERIALIZED (%s\n) SELECT ", sqlite3_sql(query));
  for (int i = 0; i < count; i++) {
    sqlite3_str_appendf(text, "%sc%d < ?1", i > 0 ? ", " : "", i);
  }
  char *sql = sqlite3_str_finish(text);
  ALLOCATED(sql);
  sqlite3 *db = sqlite3_db_handle(query);
  sqlite3_stmt *program;
  const paimon_status status = host_prepare(&program, db, err, "%s FROM \"results#\"", sql);
  sqlite3_free(sql);
  TRY(status);
  while (sqlite3_step(program) == SQLITE_ROW && !explain_has(program, OPCODE, "ResultRow")) {
    if (explain_has(program, OPCODE, "Lt")) {
      memmove(out, out + 1, (size_t)(count - 1) * sizeof *out);
      out[count - 1] = traits_of_comparison(program);
    }
  }
  return host_status(db, sqlite3_finalize(program), err);
}

typedef enum verdict { EDITS, DOES_NOT_EDIT, UNREADABLE } verdict;

/* Runs `explain_sql`, frees it, and looks for an update or a delete of `vtab`. The instruction
 * VUpdate has the table's address in P4, and in P1 whether it inserts. */
static verdict find_edit(sqlite3 *db, char *explain_sql, const sqlite3_vtab *vtab) {
  char target[32];
  sqlite3_snprintf(sizeof target, target, "vtab:%p", (const void *)vtab);
  sqlite3_stmt *program = NULL;
  if (explain_sql != NULL) {
    sqlite3_prepare_v2(db, explain_sql, -1, &program, NULL);
  }
  bool found = false;
  int code = SQLITE_ERROR;
  while (!found && program != NULL && (code = sqlite3_step(program)) == SQLITE_ROW) {
    found = explain_has(program, OPCODE, "VUpdate") && sqlite3_column_int(program, P1) == 0 &&
            explain_has(program, P4, target);
  }
  sqlite3_finalize(program);
  sqlite3_free(explain_sql);
  return found ? EDITS : code == SQLITE_DONE ? DOES_NOT_EDIT : UNREADABLE;
}

bool bytecode_may_edit(sqlite3_stmt *statement, const sqlite3_vtab *vtab, const char *schema,
                       const char *name) {
  sqlite3 *db = sqlite3_db_handle(statement);
  if (find_edit(db, sqlite3_mprintf("EXPLAIN %s", sqlite3_sql(statement)), vtab) != DOES_NOT_EDIT) {
    return true;
  }
  /* Bytecode may change between versions. So we say "no edit" only if we can spot two sample
   * edits. */
  return find_edit(db, sqlite3_mprintf("EXPLAIN DELETE FROM \"%w\".\"%w\"", schema, name), vtab) !=
             EDITS ||
         find_edit(db,
                   sqlite3_mprintf("EXPLAIN UPDATE \"%w\".\"%w\" SET _rowid_ = 0", schema, name),
                   vtab) != EDITS;
}

/* The size of `listing.cursors`, which is indexed by the bytecode's cursor number modulo this. A
 * trigger's bytecode reuses the numbers, so opening a cursor replaces what we knew of it. */
enum { MOST_CURSORS = 512 };

typedef struct temporary {
  int width;
  bool is_reused;
  uint32_t arguments; /* A bit for each argument of the latest VFilter that this cursor supplies. */
} temporary;

typedef struct listing {
  in_loops found;
  int first_register; /* The register of the first argument of the latest VFilter. */
  int argument_count;
  bool has_our_plan;
  temporary cursors[MOST_CURSORS];
} listing;

static void end_call(listing *l) {
  for (temporary *t = l->cursors; l->argument_count > 0 && t < l->cursors + MOST_CURSORS; t++) {
    if (t->is_reused && __builtin_popcount(t->arguments) < t->width) {
      l->found.misread |= t->arguments;
    }
    t->arguments = 0;
  }
  l->argument_count = 0;
}

/* Notes which arguments of xFilter come from an IN loop. The instruction VFilter calls xFilter,
 * with arguments in the registers from P3 + 2 on; P1 of the previous instruction is their count.
 * After VFilter, SQLite reloads each looped argument with a Column or Rowid, which we look for. */
static void read_instruction(listing *l, sqlite3_stmt *program, int last_p1,
                             const char *plan_text) {
  temporary *cursor = &l->cursors[(unsigned)sqlite3_column_int(program, P1) % MOST_CURSORS];
  const int p2 = sqlite3_column_int(program, P2);
  const int p3 = sqlite3_column_int(program, P3);
  const bool calls = explain_has(program, OPCODE, "VFilter");
  if (calls || sqlite3_column_int(program, ADDRESS) == 0) {
    end_call(l);
  }
  if (calls) {
    l->has_our_plan = explain_has(program, P4, plan_text);
    l->found.has_call |= l->has_our_plan;
    l->first_register = p3 + 2;
    l->argument_count = last_p1 <= 32 ? last_p1 : 0;
  } else if (explain_has(program, OPCODE, "OpenEphemeral") ||
             explain_has(program, OPCODE, "OpenRead")) {
    cursor->width = p2;
    cursor->is_reused = false;
  } else if (explain_has(program, OPCODE, "OpenDup")) {
    cursor->width = l->cursors[(unsigned)p2 % MOST_CURSORS].width;
    cursor->is_reused = true;
  }
  const int target = explain_has(program, OPCODE, "Column")  ? p3
                     : explain_has(program, OPCODE, "Rowid") ? p2
                                                             : -1;
  if (target >= l->first_register && target < l->first_register + l->argument_count) {
    if (l->has_our_plan) {
      cursor->arguments |= (uint32_t)1 << (target - l->first_register);
    } else {
      l->found.other_call_loops = true;
    }

    l->found.looped |= cursor->arguments;
  }
}

paimon_status bytecode_find_in_loops(in_loops *out, sqlite3_stmt *statement, const char *plan_text,
                                     paimon_error *err) {
  sqlite3_stmt *program;
  TRY(explain_prepare(&program, statement, err));
  listing l = {0};
  for (int last_p1 = 0; sqlite3_step(program) == SQLITE_ROW;
       last_p1 = sqlite3_column_int(program, P1)) {
    read_instruction(&l, program, last_p1, plan_text);
  }
  end_call(&l);
  *out = l.found;
  return host_status(sqlite3_db_handle(statement), sqlite3_finalize(program), err);
}
