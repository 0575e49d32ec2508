// Calls the entry `sample` of a built library: call_sample LIBRARY ARGUMENT...
// An argument is an integer, or the path of a file of raw elements that is changed in place. Each
// array ends where a page that cannot be touched begins, or with GUARD_START set, begins where one
// ends.
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MAX_ARGUMENTS = 256 };

// Integers and pointers are passed alike, and a function ignores arguments that it does not have.
#define FOUR(a, i) (a)[i], (a)[(i) + 1], (a)[(i) + 2], (a)[(i) + 3]
#define SIXTEEN(a, i) FOUR(a, i), FOUR(a, (i) + 4), FOUR(a, (i) + 8), FOUR(a, (i) + 12)
#define SIXTY_FOUR(a, i)                                                                           \
  SIXTEEN(a, i), SIXTEEN(a, (i) + 16), SIXTEEN(a, (i) + 32), SIXTEEN(a, (i) + 48)

typedef struct Array {
  FILE *file;
  char *data;
  size_t bytes;
} Array;

static void check(int holds, const char *what) {
  if (holds) return;
  perror(what);
  exit(100);
}

static Array load(const char *path) {
  Array array = {.file = fopen(path, "r+b")};
  check(array.file && fseek(array.file, 0, SEEK_END) == 0, path);
  array.bytes = (size_t)ftell(array.file);
  size_t page = (size_t)sysconf(_SC_PAGESIZE), room = (array.bytes + page - 1) / page * page;
  char *pages = mmap(NULL, room + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  check(pages != MAP_FAILED && (!room || !mprotect(pages + page, room, PROT_READ | PROT_WRITE)),
        "mmap");
  array.data = pages + page + (getenv("GUARD_START") ? 0 : room - array.bytes);
  check(pread(fileno(array.file), array.data, array.bytes, 0) == (ssize_t)array.bytes, path);
  return array;
}

int main(int argc, char **argv) {
  check(argc >= 2 && argc - 2 <= MAX_ARGUMENTS, "the count of arguments");
  void *library = dlopen(argv[1], RTLD_NOW);
  int (*sample)(void *context, ...) =
      library ? (int (*)(void *, ...))dlsym(library, "sample") : NULL;
  check(sample != NULL, sample ? "" : dlerror());
  intptr_t words[MAX_ARGUMENTS] = {0};
  Array arrays[MAX_ARGUMENTS] = {0};
  for (int i = 0; i < argc - 2; i++) {
    char *end = NULL;
    words[i] = strtol(argv[i + 2], &end, 10);
    if (!*end) continue;
    arrays[i] = load(argv[i + 2]);
    words[i] = (intptr_t)arrays[i].data;
  }
  int status = sample(NULL, SIXTY_FOUR(words, 0), SIXTY_FOUR(words, 64), SIXTY_FOUR(words, 128),
                      SIXTY_FOUR(words, 192));
  for (const Array *array = arrays; array < arrays + MAX_ARGUMENTS; array++)
    if (array->file)
      check(pwrite(fileno(array->file), array->data, array->bytes, 0) == (ssize_t)array->bytes,
            "write");
  return status;
}
