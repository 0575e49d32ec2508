#include "ir/support/files.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static int read_all(int file, size_t limit, Text *contents) {
  struct stat facts;
  if (fstat(file, &facts) == 0 && S_ISREG(facts.st_mode) && (size_t)facts.st_size > limit)
    return EFBIG;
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
