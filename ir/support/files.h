// Reading files, replacing them whole or not at all, and temporary folders.
#pragma once

#include "ir/support/diagnostics.h"
#include "ir/support/text.h"

#include <pthread.h>

// Appends the file to `contents`; the path "-" is standard input. Returns 0 or an errno value,
// which is EFBIG as soon as the file proves longer than `limit` bytes.
int read_file(const char *path, size_t limit, Text *contents);
// The same, with a failure reported as [io].
bool read_file_or_report(Diagnostics *diagnostics, const char *path, size_t limit, Text *contents);

// Writes all the bytes to an open file. Returns 0 or an errno value.
int write_bytes(int file, const void *bytes, size_t length);

// A file to write: `contents`, then `tail`, which spares a copy of a large array.
typedef struct NewFile {
  const char *path;
  Text contents;
  const void *tail;
  size_t tail_length;
  bool executable;
} NewFile;

// Writes each file under a temporary name, and renames them only when all are written, so a failure
// leaves the old ones whole. Symbolic links are followed; a device or pipe is written directly.
// `busy`, if given, is held while a temporary file exists: whoever ends the process takes it first.
// Returns 0, or an errno value with the file at fault in `failed_path`.
int write_files(Arena *arena, int count, const NewFile *files, pthread_mutex_t *busy,
                const char **failed_path);
// The same for one file.
int write_file(Arena *arena, const char *path, const void *bytes, size_t length);

// Makes a new private folder under TMPDIR. Returns 0 or an errno value. pkc points TMPDIR at a
// folder of its own, which it removes however it ends, so an interrupt leaves nothing behind.
int make_temp_folder(Arena *arena, const char **path);
// Removes a folder and all in it, without following symbolic links.
void remove_folder(const char *path);

// What follows the last slash.
const char *path_name(const char *path);
// The last dot of the name and what follows it, or "".
const char *path_suffix(const char *path);
// `path` with another suffix.
const char *with_suffix(Arena *arena, const char *path, const char *suffix);
