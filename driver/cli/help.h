// The text of `--help`.
#pragma once

#include "driver/cli/options.h"

// For COMMAND_NONE, the list of commands.
void print_help(Text *out, Command command);
