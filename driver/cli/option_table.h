// What the commands and their options are called, what they take, and what `--help` says of them.
#pragma once

#include "driver/cli/options.h"

typedef struct CommandSpec {
  const char *name, *operands, *summary, *details, *examples;
} CommandSpec;

// How an option's value is read, which gives the type of its field in Options.
typedef enum OptionKind {
  OPTION_FLAG,       // bool
  OPTION_STRING,     // const char *
  OPTION_LIST,       // StringList; may repeat
  OPTION_NAMES,      // StringList; may repeat, and is split at commas
  OPTION_ASSIGNMENT, // AssignmentList; may repeat
  OPTION_THREADS,
  OPTION_FORMAT,
  OPTION_SEED,
  OPTION_SECONDS,
} OptionKind;

typedef struct OptionSpec {
  const char *name;
  const char *value; // as `--help` shows it; NULL for a flag
  OptionKind kind;
  size_t field;      // its offset in Options
  unsigned commands; // a bit for each Command that takes it
  const char *help;
} OptionSpec;

extern const CommandSpec command_specs[COMMAND_NONE];
extern const OptionSpec option_specs[];
extern const int option_spec_count;

bool command_takes(Command command, const OptionSpec *option);
// Whether NAME=VALUE may follow its file.
bool command_takes_values(Command command);
