#include "engine/io/http/http.h"

#include <inttypes.h>

#include "engine/base/options/options.h"
#include "engine/base/unique.h"
#include "engine/data/text/number.h"
#include "engine/io/http/http_curl.h"

enum { GRACE_MILLIS = 1000, FIRST_WAIT_MILLIS = 50, LONGEST_WAIT_MILLIS = 5000, POLL_MILLIS = 20 };

paimon_status pm_http_check(const pm_http *http, int64_t began, bool patient, paimon_error *err) {
  const bool late = pm_steady_millis() - began >= GRACE_MILLIS;
  if (late || !patient) {
    PM_TRY(pm_io_check(err));
  }
  return late ? pm_interrupt_check(&http->interrupt, err) : PAIMON_OK;
}

/* Waits before a retry. The time is partly random, so that clients that failed together do not
 * retry together. */
static paimon_status back_off(const pm_http *http, int64_t began, bool patient, int64_t failures,
                              int64_t asked_millis, paimon_error *err) {
  const int64_t most =
      PM_MIN((int64_t)FIRST_WAIT_MILLIS << PM_MIN(failures, 10), (int64_t)LONGEST_WAIT_MILLIS);
  const int64_t millis = most / 2 + (int64_t)(pm_random() % (uint64_t)(most / 2));
  const int64_t until = pm_steady_millis() + PM_MAX(millis, asked_millis);
  while (pm_steady_millis() < until) {
    PM_TRY(pm_http_check(http, began, patient, err));
    pm_sleep_micros(POLL_MILLIS * 1000);
  }
  return PAIMON_OK;
}

paimon_status pm_http_back_off(const pm_http *http, int64_t failures, paimon_error *err) {
  return back_off(http, pm_steady_millis(), false, failures, 0, err);
}

static int64_t retry_after_millis(const pm_http_reply *reply) {
  int64_t seconds;
  return pm_parse_int64(&seconds, pm_http_header(reply, "Retry-After")) && seconds > 0
             ? PM_MIN(seconds, (int64_t)LONGEST_WAIT_MILLIS / 1000) * 1000
             : 0;
}

static bool is_transient(int code) {
  return code == 408 || code == 429 || code == 500 || (code >= 502 && code <= 504);
}

static paimon_status check_headers(const pm_http_request *request, paimon_error *err) {
  for (size_t i = 0; i < request->header_count; i++) {
    const char *header = request->headers[i];
    PM_ALLOCATED(header);
    if (strpbrk(header, "\r\n") != NULL) {
      return pm_invalid(err, "the header '%.*s' holds a line break", (int)strcspn(header, ":\r\n"),
                        header);
    }
  }
  return PAIMON_OK;
}

paimon_status pm_http_send(pm_http_reply *reply, const pm_http *http,
                           const pm_http_request *request, paimon_error *err) {
  reply->code = 0;
  reply->uncertain = false;
  PM_TRY(check_headers(request, err));
  const int64_t began = pm_steady_millis();
  for (int64_t failures = 0;; failures++) {
    pm_http_attempt attempt = {.http = http, .request = request, .reply = reply, .began = began};
    const paimon_status status = pm_http_try(&attempt, err);
    const bool answered = status == PAIMON_OK;
    reply->uncertain |= answered ? reply->code >= 500 : attempt.sent;
    if (!(answered ? is_transient(reply->code) : attempt.transient) ||
        (request->once && reply->uncertain)) {
      return status;
    }
    if (failures >= http->retries) {
      return failures == 0 ? status
                           : pm_within(status, err, "after %" PRId64 " attempts", failures + 1);
    }
    PM_TRY(back_off(http, began, request->patient, failures, retry_after_millis(reply), err));
  }
}

pm_slice pm_input_line(pm_input *in) {
  const uint8_t *end = memchr(in->next, '\n', in->left);
  return pm_input_bytes(in, end == NULL ? in->left : (size_t)(end - in->next) + 1);
}

pm_slice pm_http_header(const pm_http_reply *reply, const char *name) {
  const size_t size = strlen(name);
  for (pm_input in = pm_input_of(pm_buffer_slice(&reply->headers)); in.left > 0;) {
    const pm_slice line = pm_input_line(&in);
    if (line.size > size && line.data[size] == ':' &&
        pm_same_word((pm_slice){line.data, size}, name)) {
      return pm_trim((pm_slice){line.data + size + 1, line.size - size - 1});
    }
  }
  return (pm_slice){0};
}

void pm_http_reply_release(pm_http_reply *reply) {
  pm_buffer_release(&reply->headers);
  pm_buffer_release(&reply->body);
}

void pm_url_encode(pm_buffer *out, pm_slice text, const char *kept) {
  for (size_t i = 0; i < text.size; i++) {
    const uint8_t byte = text.data[i];
    const uint8_t lower = byte | 0x20;
    if ((lower >= 'a' && lower <= 'z') || (byte >= '0' && byte <= '9') ||
        (byte != 0 && (strchr("-._~", byte) != NULL || strchr(kept, byte) != NULL))) {
      pm_buffer_byte(out, byte);
    } else {
      pm_buffer_format(out, "%%%02X", byte);
    }
  }
}

void pm_url_decode(pm_buffer *out, pm_slice text) {
  for (size_t i = 0; i < text.size; i++) {
    const uint8_t *at = text.data + i;
    if (*at == '%' && text.size - i > 2 && pm_hex_digit(at[1]) >= 0 && pm_hex_digit(at[2]) >= 0) {
      pm_buffer_byte(out, (uint8_t)(pm_hex_digit(at[1]) * 16 + pm_hex_digit(at[2])));
      i += 2;
    } else {
      pm_buffer_byte(out, *at == '+' ? ' ' : *at);
    }
  }
}
