/* Signing and addressing S3 requests. Nothing here makes one. */
#include <setjmp.h>
#include <stdarg.h>

#include "engine/base/unique.h"
#include "engine/io/s3/s3.h"
#include "engine/io/s3/s3_xml.h"
#include "engine/io/s3/sha256.h"
#include "engine/io/storage.h"

#include <cmocka.h>

#include "test/unit/check.h"

#define OPTIONS(...) \
  (&(pm_options){(paimon_option[]){__VA_ARGS__}, PM_COUNT(((paimon_option[]){__VA_ARGS__}))})

static int set_up(void **state) {
  (void)state;
  return clearenv();
}

static int tear_down(void **state) {
  (void)state;
  pm_arena_release(&arena);
  return 0;
}

static void expect_digest(pm_digest digest, const char *hex) {
  const pm_digest_text text = pm_digest_hex(digest);
  assert_string_equal(text.text, hex);
}

/* The vectors of FIPS 180 and RFC 4231. */
static void digests(void **state) {
  (void)state;
  expect_digest(pm_sha256(pm_slice_of("abc")),
                "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
  expect_digest(pm_sha256(pm_slice_of("abcdbcdecdefdefgefghfghighijhijkijkljklmklmnlmnomnopnopq")),
                "248d6a61d20638b8e5c026930c3e6039a33ce45964ff2167f6ecedd419db06c1");
  uint8_t key[131];
  memset(key, 0xAA, sizeof key);
  expect_digest(
      pm_hmac_sha256((pm_slice){key, sizeof key},
                     pm_slice_of("Test Using Larger Than Block-Size Key - Hash Key First")),
      "60e431591ee0b67f0d8a26aacbf5b77f8e0bc6213728c5140546040f0ee37f54");
}

static paimon_status prepare(pm_http_request *out, const char *url, const pm_options *options,
                             const pm_options *vended) {
  pm_storage_settings *settings;
  pm_s3_account *account;
  pm_s3_place place;
  OK(pm_s3_place_of(&place, &arena, url, &err));
  OK(pm_storage_settings_new(&settings, NULL, options, &err));
  paimon_status status = pm_s3_account_new(&account, pm_s3_family_of(url), settings, vended, &err);
  if (status == PAIMON_OK) {
    status = pm_s3_sign(out, &arena, account, &place, &(pm_s3_request){.method = "GET"}, 0, &err);
  }
  pm_release(account);
  pm_release(settings);
  return status;
}

/* `credential` is a part of the authorization, or NULL if there must be none. */
static void expect(const char *url, const pm_options *options, const pm_options *vended,
                   const char *address, const char *credential) {
  pm_http_request request = {0};
  OK(prepare(&request, url, options, vended));
  assert_string_equal(request.url, address);
  assert_true(credential == NULL ? request.header_count == 1
                                 : strstr(request.headers[0], credential) != NULL);
}

static void addresses(void **state) {
  (void)state;
  expect("s3://b/k y+", NULL, NULL, "https://b.s3.us-east-1.amazonaws.com/k%20y%2B", NULL);
  expect("s3://b.c/k", NULL, NULL, "https://s3.us-east-1.amazonaws.com/b.c/k", NULL);
  expect("s3a://b/k", OPTIONS({"s3.region", "cn-north-1"}), NULL,
         "https://b.s3.cn-north-1.amazonaws.com.cn/k", NULL);
  expect("s3://b/k", OPTIONS({"s3.endpoint", "http://[::1]:9/base/"}), NULL,
         "http://[::1]:9/base/b/k", NULL);
  expect("s3://b/k", OPTIONS({"s3.endpoint", "store.test"}, {"s3.path-style-access", "true"}), NULL,
         "https://store.test/b/k", NULL);
  expect("s3://b/k",
         OPTIONS({"s3.endpoint", "s3.eu-west-2.amazonaws.com"}, {"s3.access-key", "A"},
                 {"s3.secret-key", "S"}),
         NULL, "https://b.s3.eu-west-2.amazonaws.com/k", "=A/19700101/eu-west-2/s3/");
  expect("oss://b/k",
         OPTIONS({"fs.oss.endpoint", "oss-cn-beijing-internal.aliyuncs.com"},
                 {"fs.oss.accessKeyId", "A"}, {"fs.oss.accessKeySecret", "S"}),
         NULL, "https://b.oss-cn-beijing-internal.aliyuncs.com/k", "/cn-beijing/s3/");
  const pm_options *oss = OPTIONS({"fs.oss.endpoint", "store.test"}, {"fs.oss.region", "far-1"},
                                  {"fs.oss.accessKeyId", "A"}, {"fs.oss.accessKeySecret", "S"},
                                  {"fs.oss.securityToken", "T"});
  expect("oss://b/k", oss, NULL, "https://b.store.test/k", "=A/19700101/far-1/s3/");
  expect("oss://b/k", oss, NULL, "https://b.store.test/k", "x-amz-security-token");
  pm_http_request request;
  FAILS(prepare(&request, "gs://b/k", NULL, NULL), PAIMON_INVALID, "set s3.endpoint");
  FAILS(prepare(&request, "oss://b/k", NULL, NULL), PAIMON_INVALID, "set fs.oss.endpoint");
  FAILS(prepare(&request, "s3://b/", NULL, NULL), PAIMON_INVALID, "it is a bucket");
  FAILS(prepare(&request, "s3://b/k", OPTIONS({"s3.access-key", "A"}), NULL), PAIMON_INVALID,
        "only one of");
}

static void time_limits_reach_the_client(void **state) {
  (void)state;
  pm_storage_settings *settings;
  OK(pm_storage_settings_new(
      &settings, NULL, OPTIONS({"http.connect-timeout", "2 s"}, {"http.timeout", "1 min"}), &err));
  assert_int_equal(settings->http.connect_millis, 2000);
  assert_int_equal(settings->http.stall_millis, 60000);
  pm_release(settings);
}

static void a_vended_endpoint_gets_only_vended_keys(void **state) {
  (void)state;
  const pm_options *own = OPTIONS({"s3.access-key", "OWN"}, {"s3.secret-key", "S"});
  const pm_options *vended =
      OPTIONS({"s3.endpoint", "vended.test"}, {"s3.access-key", "LENT"}, {"s3.secret-key", "S"});
  expect("s3://b/k", own, vended, "https://b.vended.test/k", "=LENT/");
  expect("s3://b/k", OPTIONS({"s3.endpoint", "own.test"}), vended, "https://b.own.test/k",
         "=LENT/");
  expect("s3://b/k", own, OPTIONS({"s3.endpoint", "vended.test"}),
         "https://b.s3.us-east-1.amazonaws.com/k", "=OWN/");
}

static int vendings;

static paimon_status vend(pm_options *out, int64_t *expires_millis, pm_credential_source *vendor,
                          pm_arena *memory, paimon_error *error) {
  (void)vendor;
  *expires_millis = pm_now_millis() + 3600000;
  const char *key = pm_arena_format(memory, "KEY%d", ++vendings);
  return pm_options_merge(out, memory, OPTIONS({"s3.access.key", key}, {"s3.secret.key", "S"}),
                          NULL, error);
}

static void vended_keys_last_until_they_are_due_or_refused(void **state) {
  (void)state;
  pm_credential_source *vendor = pm_object_new(sizeof *vendor, NULL);
  pm_storage *parent;
  pm_storage *storage;
  const pm_fs *fs;
  const char *path;
  vendor->vend = vend;
  OK(pm_storage_new(&parent, &err));
  OK(pm_storage_derive(&storage, parent, vendor, &err));
  OK(pm_fs_resolve(&fs, &path, storage, "s3://b/k", &err));
  const pm_s3_fs *s3 = (const pm_s3_fs *)fs;
  pm_s3_account *got[4];
  OK(pm_s3_current_account(&got[0], s3, PM_S3_AMAZON, NULL, &err));
  OK(pm_s3_current_account(&got[1], s3, PM_S3_AMAZON, NULL, &err));
  OK(pm_s3_current_account(&got[2], s3, PM_S3_AMAZON, got[1], &err));
  assert_true(got[2]->renew_millis < got[2]->expires_millis);
  got[2]->renew_millis = 0;
  OK(pm_s3_current_account(&got[3], s3, PM_S3_AMAZON, NULL, &err));
  static const char *const keys[] = {"KEY1", "KEY1", "KEY2", "KEY3"};
  for (size_t i = 0; i < PM_COUNT(got); i++) {
    assert_string_equal(got[i]->access_key, keys[i]);
    pm_release(got[i]);
  }
  pm_release(storage);
  pm_release(parent);
  pm_release(vendor);
}

static void xml_cut_anywhere(void **state) {
  (void)state;
  static const char text[] = "<KeyCount>1</KeyCount><E/><Key a='b'>&lt;&#34;&#x26;amp;&#0;&</Key>";
  assert_string_equal(pm_xml_text(&arena, pm_slice_of(text), "Key"), "<\"&amp;&#0;&");
  assert_non_null(pm_xml_first(pm_slice_of(text), "E").data);
  for (size_t size = 1; size < strlen(text); size++) {
    uint8_t *cut = memcpy(malloc(size), text, size);
    assert_null(pm_xml_first((pm_slice){cut, size}, "Key").data);
    free(cut);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(digests),
      cmocka_unit_test(addresses),
      cmocka_unit_test(time_limits_reach_the_client),
      cmocka_unit_test(a_vended_endpoint_gets_only_vended_keys),
      cmocka_unit_test(vended_keys_last_until_they_are_due_or_refused),
      cmocka_unit_test(xml_cut_anywhere),
  };
  return cmocka_run_group_tests(tests, set_up, tear_down);
}
