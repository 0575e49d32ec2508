// `pkc run`: compiles one entry, runs it on .npy files, and writes or summarises its outputs.
#include "backend/description/description.h"
#include "driver/commands/commands.h"
#include "driver/commands/report.h"
#include "driver/data/npy.h"
#include "driver/data/values.h"
#include "driver/session/arguments.h"
#include "driver/session/inputs.h"
#include "driver/session/runner.h"
#include "ir/analysis/cost/json.h"
#include "ir/support/json.h"
#include "ir/support/spelling.h"

#include <strings.h>

static bool check_one_entry(Session *s) {
  if (s->entries.count == 1) return true;
  Diagnostic *error = report_error(s->c->diagnostics, CODE_USAGE, NO_LOC,
                                   "`pkc run` runs one entry, and there are %d", s->entries.count);
  add_help(error, "pick %s with -k", list_names(s->c->arena, s->entries, "or"));
  return false;
}

static bool check_run_options(Session *s) {
  const Options *options = s->options;
  bool on_host = s->target->kind == TARGET_HOST;
  const char *fault = NULL;
  if (on_host && (options->stats || options->trace))
    fault = "--stats and --trace need the interpreter: `--target interp`, or a TPU target";
  if (!on_host && options->mpi) fault = "--mpi needs the host target";
  if (fault) report_error(s->c->diagnostics, CODE_USAGE, NO_LOC, "%s", fault);
  return !fault;
}

// A static size is missing most likely because the input that it is read off was not named.
static void blame_unnamed_inputs(Session *s, const char *entry) {
  Diagnostic *error = first_error(s);
  if (!error || error->code != CODE_SIZE_NEEDED || s->options->random) return;
  StringList names = header_names(s->module, entry);
  VEC_EACH (name, names) {
    Role role = role_of_name(s->module, entry, *name);
    if ((role == ROLE_IN || role == ROLE_INOUT) && !assigned_value(s->options->values, *name))
      report_unnamed_input(s, NO_LOC, *name);
  }
}

static bool check_named_outputs(Session *s, const Function *f) {
  VEC_EACH (operand, f->operands) {
    if (!operand->dead_output || !operand_files(s, operand->name, operand->declared).out) continue;
    report_error(s->c->diagnostics, CODE_USAGE, NO_LOC,
                 "`%s` is given a file to write, but --keep leaves it out", operand->name);
    return false;
  }
  return true;
}

static bool compile_source(Session *s, Entry *entry) {
  if (!open_session(s) || !check_one_entry(s) || !check_run_options(s)) return false;
  if (compile_entry(s, s->entries.items[0], entry)) return true;
  blame_unnamed_inputs(s, s->entries.items[0]);
  return false;
}

static bool check_description_options(Session *s) {
  const Options *options = s->options;
  bool other_target = options->target && !same_string(options->target, s->target->name);
  if (!other_target && !options->defines.count && !options->at.count && !options->keep.count &&
      !options->tuning)
    return true;
  Diagnostic *error =
      report_error(s->c->diagnostics, CODE_USAGE, NO_LOC,
                   "`%s` is already built for `%s`, with its sizes, choices and outputs fixed",
                   options->file, s->target->name);
  add_help(error, "give --target, -D, --keep and --tuning to `pkc build`");
  return false;
}

static bool load_description(Session *s, Entry *entry) {
  enum { MAX_BYTES = 1 << 30 };
  Arena *arena = s->c->arena;
  Text text = {.arena = arena};
  if (!read_file_or_report(s->c->diagnostics, s->options->file, MAX_BYTES, &text)) return false;
  Source *source = NEW(arena, Source);
  *source = (Source){s->options->file, text_string(&text), text.length};
  FunctionList functions = {0};
  if (!read_description(s->c, source, &s->target, &functions)) return false;
  StringList names = {0};
  VEC_EACH (f, functions) VEC_PUSH(arena, names, (*f)->name);
  if (!check_description_options(s) || !select_entries(s, names) || !check_one_entry(s) ||
      !check_run_options(s))
    return false;
  *entry = (Entry){.f = functions.items[index_of_name(names, s->entries.items[0])]};
  return bind_arguments(s, entry);
}

static bool prepare(Session *s, Entry *entry) {
  bool is_description = strcasecmp(path_suffix(s->options->file), ".json") == 0;
  return (is_description ? load_description(s, entry) : compile_source(s, entry)) &&
         check_named_outputs(s, entry->f) && check_for_target(s, entry) &&
         complete_arguments(s, entry, s->c->arena);
}

static json_t *summary_json(const char *name, const Tensor *tensor) {
  json_t *shape = json_array();
  VEC_EACH (length, tensor->dims) json_array_append_new(shape, json_integer(*length));
  Spread spread = spread_of(tensor);
  bool any = spread.numbers;
  return json_pack("{ss ss so so? so? so? sI}", "name", name, "type", elem_name(tensor->elem),
                   "shape", shape, "min", any ? number_json(spread.lowest) : NULL, "max",
                   any ? number_json(spread.highest) : NULL, "mean",
                   any ? number_json(float_scalar(ELEM_F64, spread.mean)) : NULL, "nans",
                   (json_int_t)spread.nans);
}

static void deliver_outputs(Session *s, const Entry *entry) {
  bool as_json = s->options->format == FORMAT_JSON;
  json_t *summaries = json_array();
  for (int i = 0; i < entry->f->operands.count; i++) {
    const Operand *operand = &entry->f->operands.items[i];
    const Tensor *tensor = &entry->tensors[i];
    if (!(operand->mode & MODE_OUT) || operand->dead_output) continue;
    const char *path = operand_files(s, operand->name, operand->declared).out;
    if (path)
      add_file(s, (NewFile){path, npy_header(s->c->arena, tensor), tensor->data,
                            .tail_length = (size_t)tensor_bytes(tensor)});
    if (as_json)
      json_array_append_new(summaries, summary_json(operand->name, tensor));
    else if (!path)
      summarise_tensor(&s->result, operand->name, tensor);
  }
  if (as_json) print_json(&s->result, json_pack("{si sO}", "format", 1, "outputs", summaries));
  json_decref(summaries);
}

static void run_here(Session *s) {
  Entry entry;
  Runner runner;
  if (!prepare(s, &entry) || !start_runner(s, &entry, &runner)) return;
  Text trace = {.arena = s->c->arena};
  if (s->options->trace) runner.interpreting.trace = &trace;
  if (s->options->stats) runner.interpreting.counted = new_ledger(s->c->arena, entry.f);
  bool ran = run_once(&runner);
  stop_runner(&runner);
  if (!ran) return;
  deliver_outputs(s, &entry);
  if (s->options->trace) add_file(s, (NewFile){.path = s->options->trace, .contents = trace});
  if (!s->options->stats) return;
  Report report = new_report(s);
  add_to_report(s, &report, &entry, runner.interpreting.counted);
  add_report_file(s, &report, s->options->stats);
}

// Every rank reads the files and runs one device; the first rank writes the outputs.
static void run_on_ranks(Session *s) {
  HostRanks *ranks = join_host_ranks(s->c);
  if (!ranks) return;
  Entry entry;
  Runner runner = {0};
  bool ready = prepare(s, &entry) && start_runner(s, &entry, &runner);
  if (all_host_ranks_ok(s->c, ranks, ready) &&
      call_host_entry_on_ranks(s->c, runner.code, ranks, &entry.arguments, s->threads) &&
      host_rank(ranks) == 0)
    deliver_outputs(s, &entry);
  stop_runner(&runner);
  leave_host_ranks(ranks);
}

void run_command(Session *s) {
  if (s->options->mpi)
    run_on_ranks(s);
  else
    run_here(s);
}
