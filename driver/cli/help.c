#include "driver/cli/help.h"

#include "driver/cli/option_table.h"

static void print_overview(Text *out) {
  text_put(out, "pkc compiles Peak, a language for tiled compute kernels.\n\n"
                "usage: pkc COMMAND FILE [options]\n\ncommands:\n");
  for (int i = 0; i < COMMAND_NONE; i++)
    text_printf(out, "  %-10s %s\n", command_specs[i].name, command_specs[i].summary);
  text_put(out, "\nFILE is a path, `-` for standard input, or `std:MODULE`.\n"
                "`pkc COMMAND --help` gives a command's options, with examples.\n"
                "Exit status: 0 for success, 1 for a fault in the source, the data or the run,\n"
                "2 for wrong usage.\n");
}

void print_help(Text *out, Command command) {
  if (command == COMMAND_NONE) {
    print_overview(out);
    return;
  }
  const CommandSpec *spec = &command_specs[command];
  text_printf(out, "pkc %s: %s\n\nusage: pkc %s %s [options]\n\n%s\n\noptions:\n", spec->name,
              spec->summary, spec->name, spec->operands, spec->details);
  for (const OptionSpec *option = option_specs; option < option_specs + option_spec_count;
       option++) {
    if (!command_takes(command, option)) continue;
    const char *form =
        arena_printf(out->arena, "%s %s", option->name, option->value ? option->value : "");
    text_printf(out, "  %-19s %s\n", form, option->help);
  }
  text_printf(out, "\nexamples:\n%s", spec->examples);
}
