#include "ir/support/files.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static int read_all(int file, size_t limit, Text *contents) {
  struct stat facts;
  size_t expected = fstat(file, &facts) == 0 && S_ISREG(facts.st_mode) ? (size_t)facts.st_size : 0;
  if (expected > limit) return EFBIG;
  if (!contents->bytes) { // room for it all at once, so that a large file is held only once
    contents->capacity = expected + 1;
    contents->bytes = arena_alloc(contents->arena, contents->capacity, 1);
  }
  char piece[1 << 16];
  for (size_t total = 0; total <= limit;) {
    ssize_t got = read(file, piece, sizeof piece);
    if (got == 0) return 0;
    if (got < 0 && errno == EINTR) continue;
    if (got < 0) return errno;
    text_append(contents, piece, (size_t)got);
    total += (size_t)got;
  }
  return EFBIG;
}

int read_file(const char *path, size_t limit, Text *contents) {
  if (same_string(path, "-")) return read_all(STDIN_FILENO, limit, contents);
  int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return errno;
  int failure = read_all(file, limit, contents);
  close(file);
  return failure;
}

bool read_file_or_report(Diagnostics *diagnostics, const char *path, size_t limit, Text *contents) {
  int failure = read_file(path, limit, contents);
  if (failure)
    report_error(diagnostics, CODE_IO, NO_LOC, "cannot read `%s`: %s", path, strerror(failure));
  return !failure;
}

int write_bytes(int file, const void *bytes, size_t length) {
  for (size_t done = 0; done < length;) {
    ssize_t put = write(file, (const char *)bytes + done, length - done);
    if (put < 0 && errno != EINTR) return errno;
    if (put > 0) done += (size_t)put;
  }
  return 0;
}

static int fill_and_close(int file, const NewFile *wanted) {
  int failure = write_bytes(file, wanted->contents.bytes, wanted->contents.length);
  if (!failure) failure = write_bytes(file, wanted->tail, wanted->tail_length);
  if (close(file) != 0 && !failure) failure = errno;
  return failure;
}

// Where the bytes of one NewFile go.
typedef struct Destination {
  const char *path; // with symbolic links followed
  bool is_stream;   // cannot be replaced, only written to
  bool exists;
  mode_t mode;
  char *temporary; // empty until that file is made
} Destination;

// Follows links by hand, since the last one may name a file that is not there yet. Those under
// /proc, where /dev/stdout leads, stand for open files and not for names.
static int follow_links(Arena *arena, Destination *to) {
  enum { MAX_LINKS = 40 };
  for (int links = 0; links < MAX_LINKS; links++) {
    char target[PATH_MAX];
    ssize_t length = readlink(to->path, target, sizeof target - 1);
    if (length < 0) return 0;
    if (starts_with(to->path, "/proc/") || starts_with(to->path, "/dev/fd/")) {
      to->is_stream = true;
      return 0;
    }
    int folder = target[0] == '/' ? 0 : (int)(path_name(to->path) - to->path);
    to->path = arena_printf(arena, "%.*s%.*s", folder, to->path, (int)length, target);
  }
  return ELOOP;
}

static int find_destination(Arena *arena, const char *path, Destination *to) {
  struct stat facts;
  *to = (Destination){.path = path, .exists = stat(path, &facts) == 0};
  if (!to->exists) return errno == ENOENT && *path ? follow_links(arena, to) : errno;
  if (S_ISDIR(facts.st_mode)) return EISDIR;
  if (access(path, W_OK) != 0) return errno;
  to->mode = facts.st_mode & 0777;
  to->is_stream = !S_ISREG(facts.st_mode);
  return follow_links(arena, to);
}

static int write_stream(const Destination *to, const NewFile *wanted) {
  int file = open(to->path, O_WRONLY | O_APPEND | O_CLOEXEC);
  return file < 0 ? errno : fill_and_close(file, wanted);
}

static int write_temporary(Destination *to, const NewFile *wanted) {
  int folder = (int)(path_name(to->path) - to->path);
  for (int attempt = 0;; attempt++) {
    char *name = to->temporary;
    snprintf(name, strlen(to->path) + NAME_MAX, "%.*s.pkc-%d-%d", folder, to->path, (int)getpid(),
             attempt);
    int file =
        open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, wanted->executable ? 0777 : 0666);
    if (file < 0 && errno == EEXIST) continue;
    if (file < 0) {
      name[0] = 0;
      return errno;
    }
    if (to->exists) fchmod(file, to->mode);
    return fill_and_close(file, wanted);
  }
}

static int replace_files(int count, const NewFile *files, Destination *to, int *at) {
  int failure = 0;
  for (int i = 0; i < count && !failure; i++)
    if (!to[i].is_stream) failure = write_temporary(&to[ *at = i], &files[i]);
  for (int i = 0; i < count; i++) {
    if (!to[i].temporary[0]) continue;
    if (!failure && rename(to[ *at = i].temporary, to[i].path) != 0) failure = errno;
    if (failure) unlink(to[i].temporary);
  }
  return failure;
}

int write_files(Arena *arena, int count, const NewFile *files, pthread_mutex_t *busy,
                const char **failed_path) {
  Destination *to = NEW_ARRAY(arena, Destination, count);
  int failure = 0, at = 0;
  for (int i = 0; i < count && !failure; i++) {
    failure = find_destination(arena, files[at = i].path, &to[i]);
    // Allocated now, since running out of memory must not end the process while `busy` is held.
    to[i].temporary = NEW_ARRAY(arena, char, strlen(to[i].path) + NAME_MAX);
  }
  for (int i = 0; i < count && !failure; i++)
    if (to[i].is_stream) failure = write_stream(&to[at = i], &files[i]);
  if (!failure) {
    if (busy) pthread_mutex_lock(busy);
    failure = replace_files(count, files, to, &at);
    if (busy) pthread_mutex_unlock(busy);
  }
  if (failure) *failed_path = files[at].path;
  return failure;
}

int write_file(Arena *arena, const char *path, const void *bytes, size_t length) {
  NewFile file = {.path = path, .tail = bytes, .tail_length = length};
  return write_files(arena, 1, &file, NULL, &path);
}

int make_temp_folder(Arena *arena, const char **path) {
  const char *parent = getenv("TMPDIR");
  char *name = arena_printf(arena, "%s/pkc-XXXXXX", parent && *parent ? parent : "/tmp");
  if (!mkdtemp(name)) return errno;
  *path = name;
  return 0;
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place) {
  (void)facts, (void)kind, (void)place;
  remove(path);
  return 0;
}

void remove_folder(const char *path) {
  enum { OPEN_FOLDERS = 8 };
  nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

const char *path_name(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? slash + 1 : path;
}

const char *path_suffix(const char *path) {
  const char *dot = strrchr(path_name(path), '.');
  return dot ? dot : "";
}

const char *with_suffix(Arena *arena, const char *path, const char *suffix) {
  return arena_printf(arena, "%.*s%s", (int)(strlen(path) - strlen(path_suffix(path))), path,
                      suffix);
}
