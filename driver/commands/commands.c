#include "driver/commands/commands.h"

#include "driver/cli/help.h"
#include "driver/cli/messages.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void (*const commands[COMMAND_NONE])(Session *) = {
    [COMMAND_CHECK] = check_command,     [COMMAND_BUILD] = build_command,
    [COMMAND_RUN] = run_command,         [COMMAND_COST] = cost_command,
    [COMMAND_BENCH] = bench_command,     [COMMAND_TUNE] = tune_command,
    [COMMAND_VERIFY] = verify_command,   [COMMAND_SIGNATURE] = signature_command,
    [COMMAND_TARGETS] = targets_command,
};

static bool verifies_ir(void) {
  const char *wish = getenv("PKC_VERIFY_IR");
#ifndef NDEBUG
  if (!wish) return true;
#endif
  return wish && same_string(wish, "1");
}

static void turn_warnings_into_errors(Diagnostics *diagnostics) {
  VEC_EACH (listed, diagnostics->list) {
    if ((*listed)->severity != SEVERITY_WARNING) continue;
    (*listed)->severity = SEVERITY_ERROR;
    add_note(*listed, NO_LOC, "this warning is an error under -Werror");
    diagnostics->error_count++;
  }
}

static ExitStatus exit_status(const Diagnostics *diagnostics) {
  VEC_EACH (listed, diagnostics->list)
    if ((*listed)->code == CODE_USAGE) return EXIT_USAGE;
  return diagnostics->error_count ? EXIT_FAULT : EXIT_DONE;
}

static void write_session_files(Session *s, pthread_mutex_t *writing) {
  const char *path = NULL;
  int failure = write_files(s->c->arena, s->files.count, s->files.items, writing, &path);
  if (failure) report_unwritable(s, path, failure);
}

static bool write_result(Session *s) {
  int failure = write_bytes(STDOUT_FILENO, s->result.bytes, s->result.length);
  if (failure)
    report_error(s->c->diagnostics, CODE_IO, NO_LOC, "cannot write to standard output: %s",
                 strerror(failure));
  return !failure;
}

static void write_diagnostics(const Compiler *c) {
  Text text = {.arena = c->arena};
  print_diagnostics(&text, c->diagnostics, wants_colour());
  write_bytes(STDERR_FILENO, text.bytes, text.length);
}

// In JSON, the diagnostics are the result of a command that failed or has no other.
static void finish(Session *s, pthread_mutex_t *writing) {
  const Options *options = s->options;
  Diagnostics *diagnostics = s->c->diagnostics;
  if (options->warnings_are_errors) turn_warnings_into_errors(diagnostics);
  if (!diagnostics->error_count) write_session_files(s, writing);
  bool as_json = options->format == FORMAT_JSON && (diagnostics->error_count || !s->result.length);
  if (as_json) {
    s->result = (Text){.arena = s->c->arena};
    print_diagnostics_json(&s->result, diagnostics);
  }
  bool all_said = write_result(s) && as_json && options->command == COMMAND_CHECK &&
                  exit_status(diagnostics) != EXIT_USAGE;
  if (!all_said) write_diagnostics(s->c);
}

ExitStatus run_command_line(const Invocation *invocation) {
  Compiler *c = new_compiler(invocation->arena);
  c->verify_each_pass = verifies_ir();
  Options options;
  if (!parse_options(c->diagnostics, invocation->argc, invocation->argv, &options)) {
    write_diagnostics(c);
    return EXIT_USAGE;
  }
  Map tensors = {.arena = c->arena};
  Session s = {.c = c, .options = &options, .tensors = &tensors, .result = {.arena = c->arena}};
  if (options.help)
    print_help(&s.result, options.command);
  else if (options.version)
    text_put(&s.result, "pkc " PEAK_VERSION "\n");
  else
    commands[options.command](&s);
  finish(&s, invocation->writing);
  return exit_status(c->diagnostics);
}
