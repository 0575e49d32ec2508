// The command line, parsed. One table (option_table.c) serves the parser and `--help`.
#pragma once

#include "ir/support/diagnostics.h"
#include "ir/support/text.h"

typedef enum Command {
  COMMAND_CHECK,
  COMMAND_BUILD,
  COMMAND_RUN,
  COMMAND_COST,
  COMMAND_BENCH,
  COMMAND_TUNE,
  COMMAND_VERIFY,
  COMMAND_SIGNATURE,
  COMMAND_TARGETS,
  COMMAND_NONE
} Command;

typedef enum Format { FORMAT_TEXT, FORMAT_JSON, FORMAT_HTML } Format;

// NAME=VALUE
typedef struct Assignment {
  const char *name, *value;
} Assignment;

typedef VEC(Assignment) AssignmentList;

// What was not given is zero.
typedef struct Options {
  Command command;
  const char *file;      // or the NAME of `pkc targets`
  AssignmentList values; // for operands and params
  bool help, version;

  StringList entries, keep, folders, libraries;
  AssignmentList defines, at, shapes;
  const char *target, *cpu, *triple, *tuning;
  int threads;
  Format format;
  bool warnings_are_errors, skip_unknown;

  const char *output, *cost_report, *depfile, *prefix;
  const char *stats, *trace;
  bool random, cast, mpi, measure;
  uint64_t seed;
  double seconds;
} Options;

// Reports what is wrong as [usage].
bool parse_options(Diagnostics *diagnostics, int argc, char *const *argv, Options *options);

// NULL when the name is not among them.
const char *assigned_value(AssignmentList list, const char *name);
// Whether the NAME of --shape is a number, which stands for the next input in order.
bool is_position(const char *name);
