#include "ext/cursor/poll.h"

#include "paimonlite/sys/os.h"

bool poll_interrupted(void *poll) {
  enum { PERIOD_MICROS = 5000, PERIOD_CALLS = 128 };
  /* This query takes over 1,000 steps, which is the usual interval of a progress handler. */
  static const char idle[] =
      "WITH RECURSIVE paimon_poll(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM paimon_poll "
      "WHERE n < 100) SELECT n FROM paimon_poll WHERE n < 0";
  host_poll *p = poll;
  const int64_t micros = paimon_os_steady_micros();
  p->calls++;
  const bool is_due = p->calls % PERIOD_CALLS == 0 || (p->due != 0 && micros >= p->due);
  if (is_due || p->due == 0) {
    p->due = micros + PERIOD_MICROS;
  }
  if (!is_due) {
    return connection_interrupted(p->connection);
  }
  int code =
      p->idle != NULL ? SQLITE_OK : sqlite3_prepare_v2(p->connection->db, idle, -1, &p->idle, NULL);
  if (code == SQLITE_OK) {
    code = sqlite3_step(p->idle);
    sqlite3_reset(p->idle);
  }
  return code == SQLITE_INTERRUPT;
}

void poll_release(host_poll *poll) {
  sqlite3_finalize(poll->idle);
  poll->idle = NULL;
}
