// Static libraries are written here, so that they need no `ar`; shared ones take a linker.
#include "backend/host/products/library.h"

#include "ir/support/files.h"
#include "ir/support/process.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { MAGIC_BYTES = 8, MEMBER_HEADER_BYTES = 60 };

// With no date and no owner, so that the bytes do not vary.
static void put_member(Text *out, const char *name, const Text *contents) {
  text_printf(out, "%-16s%-12d%-6d%-6d%-8d%-10zu`\n", name, 0, 0, 0, 644, contents->length);
  text_append(out, contents->bytes, contents->length);
  if (contents->length % 2) text_put(out, "\n");
}

static void put_big_endian(Text *out, size_t value) {
  unsigned char bytes[] = {value >> 24 & 0xff, value >> 16 & 0xff, value >> 8 & 0xff, value & 0xff};
  text_append(out, bytes, sizeof bytes);
}

void make_archive(Text *out, const Text *object, StringList symbols) {
  Text names = {.arena = out->arena}, index = {.arena = out->arena};
  VEC_EACH (symbol, symbols) text_append(&names, *symbol, strlen(*symbol) + 1);
  text_append(&names, "\0", 2 - names.length % 2);
  size_t index_bytes = 4 * (1 + (size_t)symbols.count) + names.length;
  put_big_endian(&index, (size_t)symbols.count);
  for (int i = 0; i < symbols.count; i++)
    put_big_endian(&index, MAGIC_BYTES + MEMBER_HEADER_BYTES + index_bytes);
  text_append(&index, names.bytes, names.length);

  text_put(out, "!<arch>\n");
  put_member(out, "/", &index);
  put_member(out, "peak.o/", object);
}

static bool succeeded(Compiler *c, int error, const char *action, const char *path) {
  if (error)
    report_error(c->diagnostics, CODE_IO, NO_LOC, "cannot %s `%s`: %s", action, path,
                 strerror(error));
  return !error;
}

static const char *linker_for(const Cpu *cpu) {
  if (!cpu->is_cross) return "cc";
  return cpu->architecture == ARCHITECTURE_X86_64 ? "x86_64-linux-gnu-gcc"
                                                  : "aarch64-linux-gnu-gcc";
}

static void add_words(Arena *arena, StringList *command, const char *const *words) {
  for (; *words; words++) VEC_PUSH(arena, *command, *words);
}

// The product finds the library again where it is now, from any working folder.
static bool add_library(Compiler *c, StringList *command, const char *path) {
  char *resolved = realpath(path, NULL);
  if (!resolved) return succeeded(c, errno, "read", path);
  const char *file = arena_printf(c->arena, "%s", resolved);
  free(resolved);
  const char *folder = arena_string(c->arena, file, (size_t)(path_name(file) - file));
  add_words(c->arena, command,
            (const char *[]){"-Xlinker", file, "-Xlinker", "-rpath", "-Xlinker", folder, NULL});
  return true;
}

static bool run_linker(Compiler *c, const Cpu *cpu, const char *folder, StringList libraries) {
  const char *linker = linker_for(cpu);
  StringList command = {0};
  add_words(c->arena, &command,
            (const char *[]){linker, "-shared", "-o", "peak.so", "peak.o", "-Wl,--as-needed",
                             "-Wl,-z,noexecstack", NULL});
  VEC_EACH (library, libraries) {
    if (!add_library(c, &command, *library)) return false;
  }
  add_words(c->arena, &command, (const char *[]){"-l:libgomp.so.1", "-lm", "-pthread", NULL});
  VEC_PUSH(c->arena, command, NULL);

  ProcessResult result;
  if (run_process(c->arena, (Process){.argv = command.items, .folder = folder}, &result))
    return true;
  Diagnostic *error =
      report_error(c->diagnostics, CODE_IO, NO_LOC, "cannot link a shared library: `%s` %s", linker,
                   process_failure(c->arena, &result));
  if (result.start_failure)
    add_help(error, "install a C compiler, or build a `.a` or `.o`, which needs none");
  return false;
}

bool link_shared_library(Compiler *c, const Cpu *cpu, const Text *object, StringList libraries,
                         Text *out) {
  const char *folder = NULL;
  if (!succeeded(c, make_temp_folder(c->arena, &folder), "make a folder in", "TMPDIR"))
    return false;
  const char *input = arena_printf(c->arena, "%s/peak.o", folder);
  const char *output = arena_printf(c->arena, "%s/peak.so", folder);
  bool ok =
      succeeded(c, write_file(c->arena, input, object->bytes, object->length), "write", input) &&
      run_linker(c, cpu, folder, libraries) &&
      succeeded(c, read_file(output, SIZE_MAX / 2, out), "read", output);
  remove_folder(folder);
  return ok;
}
