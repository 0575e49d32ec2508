// Says in words what a cost holds, for the text and the HTML report alike.
#include "driver/reports/formats.h"

#include "backend/tpu/checks.h"
#include "ir/query.h"

#include <string.h>

// About what a transcendental costs in vector operations, to rank lines that have both.
enum { TRANSCENDENTAL_WEIGHT = 8 };

static void add_item(Text *list, const char *item) {
  text_printf(list, "%s%s", list->length ? ", " : "", item);
}

static void add_calls(Arena *arena, CallRows *rows, const Cost *cost, int depth) {
  VEC_EACH (call, cost->calls) {
    VEC_PUSH(arena, *rows, (CallRow){*call, depth});
    add_calls(arena, rows, *call, depth + 1);
  }
}

CallRows list_calls(Arena *arena, const Cost *cost) {
  CallRows rows = {0};
  add_calls(arena, &rows, cost, 0);
  return rows;
}

const char *bindings_text(Arena *arena, const Cost *cost) {
  Text list = {.arena = arena};
  for (int i = 0; i < cost->f->sizes.count; i++)
    add_item(&list,
             arena_printf(arena, "%s = %s", cost->f->sizes.items[i].name,
                          cost->sizes[i].known ? scalar_text(arena, cost->sizes[i].value) : "?"));
  VEC_EACH (setting, cost->f->settings)
    add_item(&list,
             arena_printf(arena, "%s = %s", setting->name,
                          setting->kind == SETTING_TYPE ? elem_name(setting->value.elem)
                                                        : scalar_text(arena, setting->value)));
  return text_string(&list);
}

const char *place_text(Arena *arena, const Source *source, int line) {
  const char *path = source ? source->path : "", *slash = strrchr(path, '/');
  return arena_printf(arena, "%s:%d", slash ? slash + 1 : path, line);
}

const char *time_text(Arena *arena, const Cost *cost) {
  return has_time(cost) ? seconds_text(arena, cost->time.seconds) : "unknown";
}

static double ratio(int64_t a, int64_t b) { return a > 0 && b > 0 ? (double)a / (double)b : 0; }

// In full while that is short enough for a table's column.
static const char *short_count_text(Arena *arena, int64_t count, int64_t below) {
  return count < below ? count_text(arena, count) : metric_text(arena, (double)count, "");
}

const char *runs_text(Arena *arena, const Cost *call) {
  return call->runs_unknown ? "?" : short_count_text(arena, call->runs, 100000);
}

const char *bound_text(const Cost *call) {
  return has_time(call) ? bound_name(call->time.bound) : "?";
}

static const char *amount_text(Arena *arena, Figure figure, int64_t amount) {
  if (amount == NO_FIGURE) return "unknown";
  if (counts_bytes(figure)) return bytes_text(arena, amount);
  return short_count_text(arena, amount, figure == FIGURE_STEPS ? 1000000000 : 0);
}

const char *figure_text(Arena *arena, const Cost *cost, Figure figure) {
  int64_t amount = cost->figures[figure];
  const char *text = amount_text(arena, figure, amount);
  if (cost->is_exact[figure] || amount == NO_FIGURE || amount == 0 || figure >= FIGURE_VMEM)
    return text;
  return arena_printf(arena, "~%s", text);
}

int64_t space_limit(const Report *report, const Cost *cost, Space space) {
  const Target *chip = report->target;
  if (chip->kind != TARGET_TPU) return 0;
  if (space == SPACE_VMEM) return vmem_allowance(chip, cost->memory);
  return space == SPACE_SMEM ? chip->smem_bytes : space == SPACE_CMEM ? chip->cmem_bytes : 0;
}

static void add_flop_parts(Text *remark, const Cost *cost) {
  static const char *const PARTS[] = {"dot", "vector", "reduce"};
  for (Figure part = FIGURE_DOT_FLOPS; part <= FIGURE_REDUCE_FLOPS; part++)
    if (cost->figures[part] != 0)
      add_item(remark, arena_printf(remark->arena, "%s %s", PARTS[part - FIGURE_DOT_FLOPS],
                                    figure_text(remark->arena, cost, part)));
}

static void add_traffic_remarks(Text *remark, const Cost *cost) {
  Arena *arena = remark->arena;
  add_item(remark, arena_printf(arena, "operands %s", figure_text(arena, cost, FIGURE_BYTES_MIN)));
  double intensity = ratio(cost->figures[FIGURE_FLOPS], cost->figures[FIGURE_BYTES_ACCESSED]);
  if (intensity > 0)
    add_item(remark, arena_printf(arena, "%s a byte", metric_text(arena, intensity, "flop")));
}

static void add_space_remarks(Text *remark, const Report *report, const Cost *cost, Figure figure) {
  Arena *arena = remark->arena;
  int64_t limit = space_limit(report, cost, space_named(figure_name(figure)));
  if (limit > 0 && cost->figures[figure] != NO_FIGURE)
    add_item(remark,
             arena_printf(arena, "%.0f%% of %s%s", 100 * ratio(cost->figures[figure], limit),
                          bytes_text(arena, limit),
                          cost->figures[figure] > limit ? ": DOES NOT FIT" : ""));
  if (figure == FIGURE_VMEM && report->target->kind == TARGET_TPU && cost->memory->temporaries > 0)
    add_item(remark, arena_printf(arena, "plus about %s of tiles",
                                  bytes_text(arena, cost->memory->temporaries)));
}

static const char *remark_text(Arena *arena, const Report *report, const Cost *cost,
                               Figure figure) {
  Text remark = {.arena = arena};
  if (figure == FIGURE_FLOPS) add_flop_parts(&remark, cost);
  if (figure == FIGURE_BYTES_ACCESSED) add_traffic_remarks(&remark, cost);
  if (figure >= FIGURE_VMEM && figure <= FIGURE_CMEM)
    add_space_remarks(&remark, report, cost, figure);
  if (figure == FIGURE_WORKSPACE_BYTES && cost->workspace_bound_bytes > cost->figures[figure])
    add_item(&remark, arena_printf(arena, "up to %s with other choices",
                                   bytes_text(arena, cost->workspace_bound_bytes)));
  if (cost->hints[figure] != NO_FIGURE)
    add_item(&remark,
             arena_printf(arena, "hint %s", amount_text(arena, figure, cost->hints[figure])));
  VEC_EACH (budget, cost->budgets)
    if (budget->figure == figure && budget->spender == cost)
      add_item(&remark,
               arena_printf(arena, "budget %s", amount_text(arena, figure, budget->allowed)));
  return text_string(&remark);
}

static void add_removed(Arena *arena, FactList *facts, const char *label, const StringList *names) {
  Text list = {.arena = arena};
  VEC_EACH (name, *names) add_item(&list, *name);
  if (names->count > 0)
    VEC_PUSH(arena, *facts, (Fact){label, count_text(arena, names->count), text_string(&list)});
}

const char *removed_text(Arena *arena, const Cost *call) {
  Text list = {.arena = arena};
  VEC_EACH (name, call->dead_outputs) add_item(&list, *name);
  VEC_EACH (name, call->dead_inputs) add_item(&list, *name);
  return list.length ? arena_printf(arena, "without %s", text_string(&list)) : "";
}

FactList list_facts(Arena *arena, const Report *report, const Cost *cost) {
  static const struct {
    Figure figure;
    const char *label;
    bool always;
  } ROWS[] = {{FIGURE_STEPS, "steps", true},
              {FIGURE_FLOPS, "flops", true},
              {FIGURE_TRANSCENDENTALS, "transcendentals", false},
              {FIGURE_BYTES_ACCESSED, "bytes accessed", true},
              {FIGURE_REMOTE_BYTES, "bytes sent", false},
              {FIGURE_VMEM, "vmem", true},
              {FIGURE_SMEM, "smem", false},
              {FIGURE_CMEM, "cmem", false},
              {FIGURE_WORKSPACE_BYTES, "workspace", false}};
  FactList facts = {0};
  for (int i = 0; i < COUNT_OF(ROWS); i++) {
    Figure figure = ROWS[i].figure;
    if (!ROWS[i].always && cost->figures[figure] == 0 && cost->hints[figure] <= 0) continue;
    VEC_PUSH(arena, facts,
             (Fact){ROWS[i].label, figure_text(arena, cost, figure),
                    remark_text(arena, report, cost, figure)});
  }
  int64_t places = device_count(cost->f) * core_count(cost->f);
  if (places > 1)
    VEC_PUSH(arena, facts,
             (Fact){"mesh", count_text(arena, places),
                    "each figure is that of the busiest device or core"});
  add_removed(arena, &facts, "dead inputs", &cost->dead_inputs);
  add_removed(arena, &facts, "dead outputs", &cost->dead_outputs);
  if (!cost->exact)
    VEC_PUSH(arena, facts,
             (Fact){"exact", "no", "~ marks an upper bound or a hint, where data decides"});
  return facts;
}

const char *rates_text(const Report *report) {
  const Target *target = report->target;
  if (target->kind == TARGET_TPU) return "Times are a model's, and leave out the host's dispatch.";
  if (target->kind == TARGET_INTERP)
    return "Times are those of compiled code on this CPU, not of the interpreter.";
  if (target->measured) return "Times use measured rates.";
  return "Times use typical rates; `pkc targets host --measure` measures this CPU's.";
}

double time_share(const Cost *entry, const Cost *call) {
  return has_time(entry) && entry->time.seconds > 0 ? call->time.seconds / entry->time.seconds : 0;
}

static double weighted_work(int64_t flops, int64_t transcendentals) {
  return (flops > 0 ? (double)flops : 0) +
         (transcendentals > 0 ? TRANSCENDENTAL_WEIGHT * (double)transcendentals : 0);
}

double line_share(const Cost *cost, const LineCost *line) {
  double all = weighted_work(cost->figures[FIGURE_FLOPS], cost->figures[FIGURE_TRANSCENDENTALS]);
  double own = weighted_work(line->flops, line->transcendentals);
  // What has no bound may be all of it.
  if (line->flops == NO_FIGURE || line->transcendentals == NO_FIGURE) return 1;
  if (cost->figures[FIGURE_FLOPS] == NO_FIGURE) return 0;
  return own < all ? own / all : own > 0;
}

const char *line_count_text(Arena *arena, int64_t count) {
  return count == NO_FIGURE ? "?" : count == 0 ? "-" : metric_text(arena, (double)count, "");
}
