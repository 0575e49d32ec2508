// Files are replaced whole or not at all, and other programs are run as asked.
#include "ir/support/files.h"
#include "ir/support/process.h"

#include <setjmp.h>

#include <cmocka.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct Place {
  Arena arena;
  const char *folder;
} Place;

static int enter_folder(void **state) {
  Place *place = *state = calloc(1, sizeof(Place));
  return make_temp_folder(&place->arena, &place->folder) || chdir(place->folder);
}

static int leave_folder(void **state) {
  Place *place = *state;
  remove_folder(place->folder);
  bool is_gone = access(place->folder, F_OK) != 0;
  arena_free(&place->arena);
  free(place);
  return is_gone ? 0 : 1;
}

static const char *contents_of(Place *place, const char *path) {
  Text text = {.arena = &place->arena};
  assert_int_equal(read_file(path, 100, &text), 0);
  return text_string(&text);
}

static ProcessResult run(Place *place, double seconds, const char *const *argv) {
  ProcessResult result;
  run_process(&place->arena, (Process){argv, place->folder, seconds}, &result);
  return result;
}

static void one_failure_writes_none_of_the_files(void **state) {
  Place *place = *state;
  assert_int_equal(write_file(&place->arena, "old", "before", 6), 0);
  NewFile files[] = {{.path = "old", .tail = "after", .tail_length = 5}, {.path = "no/folder"}};
  const char *failed = NULL;
  assert_int_equal(write_files(&place->arena, 2, files, NULL, &failed), ENOENT);
  assert_string_equal(failed, "no/folder");
  assert_string_equal(contents_of(place, "old"), "before");
  assert_string_equal(run(place, 0, (const char *[]){"ls", "-A", NULL}).output.bytes, "old\n");
}

static void a_link_is_followed_and_permissions_stay(void **state) {
  Place *place = *state;
  assert_int_equal(mkdir("deep", 0700), 0);
  assert_int_equal(symlink("../real", "deep/link"), 0);
  assert_int_equal(write_file(&place->arena, "deep/link", "one", 3), 0);
  assert_int_equal(chmod("real", 0640), 0);
  assert_int_equal(write_file(&place->arena, "deep/link", "two", 3), 0);
  assert_string_equal(contents_of(place, "real"), "two");
  struct stat facts;
  assert_int_equal(stat("real", &facts), 0);
  assert_int_equal(facts.st_mode & 0777, 0640);
}

static void folders_full_devices_and_long_files_are_errors(void **state) {
  Place *place = *state;
  assert_int_equal(write_file(&place->arena, ".", "x", 1), EISDIR);
  assert_int_equal(write_file(&place->arena, "/dev/full", "x", 1), ENOSPC);
  assert_int_equal(read_file("/dev/zero", 10, &(Text){.arena = &place->arena}), EFBIG);
}

static void arguments_reach_a_program_as_they_are(void **state) {
  ProcessResult result = run(*state, 0, (const char *[]){"echo", "$HOME; *", NULL});
  assert_string_equal(result.output.bytes, "$HOME; *\n");
}

static void a_failed_program_is_explained(void **state) {
  Place *place = *state;
  ProcessResult result = run(place, 0, (const char *[]){"sh", "-c", "echo no >&2; exit 3", NULL});
  assert_string_equal(process_failure(&place->arena, &result), "failed with status 3: no");
  assert_int_equal(run(place, 0, (const char *[]){"./absent", NULL}).start_failure, ENOENT);
  assert_true(run(place, 0.05, (const char *[]){"sleep", "100", NULL}).timed_out);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, enter_folder, leave_folder)

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(one_failure_writes_none_of_the_files),
      TEST(a_link_is_followed_and_permissions_stay),
      TEST(folders_full_devices_and_long_files_are_errors),
      TEST(arguments_reach_a_program_as_they_are),
      TEST(a_failed_program_is_explained),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
