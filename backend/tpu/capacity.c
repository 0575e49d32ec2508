// Holds an entry's memory plan against a chip's memories.
#include "backend/tpu/checks.h"
#include "backend/tpu/shrink.h"
#include "ir/analysis/cost/claims.h"
#include "ir/analysis/cost/units.h"

typedef struct Check {
  Compiler *c;
  const Target *chip;
  const MemoryPlan *plan;
  Severity severity;
} Check;

// What its `budget vmem` says: NO_FIGURE if it has none, and INT64_MAX while that needs a size.
static int64_t vmem_budget(const MemoryPlan *plan) {
  const Claim *budget = find_claim(&plan->f->budgets, FIGURE_VMEM);
  if (!budget) return NO_FIGURE;
  int64_t amount = budget_amount(plan, budget);
  return amount == NO_FIGURE ? INT64_MAX : amount;
}

int64_t vmem_allowance(const Target *chip, const MemoryPlan *plan) {
  int64_t allowance = vmem_budget(plan);
  if (allowance == NO_FIGURE && plan->calls.count == 0) allowance = chip->vmem_default_bytes;
  VEC_EACH (call, plan->calls) {
    int64_t callees = vmem_allowance(chip, *call);
    if (callees > allowance) allowance = callees;
  }
  return allowance < chip->vmem_bytes ? allowance : chip->vmem_bytes;
}

// Such a plan gets [budget], and no second error.
static bool breaks_vmem_budget(const MemoryPlan *plan) {
  for (; plan; plan = plan->peak_call[SPACE_VMEM]) {
    int64_t budget = vmem_budget(plan);
    if (budget != NO_FIGURE && plan->peak[SPACE_VMEM] > budget && !plan->incomplete[SPACE_VMEM])
      return true;
  }
  return false;
}

PRINTF_LIKE(3) static Diagnostic *report(const Check *k, Loc loc, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  Diagnostic *diagnostic =
      report_v(k->c->diagnostics, k->severity, CODE_CAPACITY, loc, format, arguments);
  va_end(arguments);
  return diagnostic;
}

// With the exact counts where the rounded ones would look the same.
static const char *distinct_bytes(Arena *arena, int64_t bytes, int64_t other) {
  const char *text = bytes_text(arena, bytes);
  if (!same_string(text, bytes_text(arena, other))) return text;
  return arena_printf(arena, "%s bytes", count_text(arena, bytes));
}

static const char *other_remedy(const Check *k, Space space) {
  BufferList buffers = buffers_at_peak(k->c->arena, k->plan, space);
  if (space == SPACE_CMEM && k->chip->cmem_bytes == 0)
    return "this chip has no CMEM: use @vmem or @hbm";
  switch (buffers.count > 0 ? buffers.items[0]->kind : BUFFER_SCRATCH) {
  case BUFFER_ARRAY: return "drop the pin on the largest array, or work on it in parts";
  case BUFFER_TABLE: return "give the table a `block`, so that each step fetches only its own part";
  default: return "make the largest buffer smaller, or keep it in @hbm and copy a part at a time";
  }
}

static const char *remedies(const Check *k, Space space, int64_t allowed) {
  Arena *arena = k->c->arena;
  const char *blocks = smaller_blocks(arena, k->plan, space, allowed);
  const char *help =
      blocks ? arena_printf(arena, "smaller blocks fit: %s", blocks) : other_remedy(k, space);
  int64_t mebibytes = (k->plan->peak[space] - 1) / (1 << 20) + 1;
  if (space != SPACE_VMEM || mebibytes > k->chip->vmem_bytes >> 20) return help;
  return arena_printf(arena, "%s; or ask for more of the core's %s with `budget vmem = %dMiB;`",
                      help, bytes_text(arena, k->chip->vmem_bytes), (int)narrowed(mebibytes));
}

static bool check_space(const Check *k, Space space, const char *name, int64_t allowed) {
  Arena *arena = k->c->arena;
  int64_t peak = k->plan->peak[space];
  if (peak <= allowed) return true;
  if (space == SPACE_VMEM && breaks_vmem_budget(k->plan)) return true;
  bool is_allowance = space == SPACE_VMEM && allowed < k->chip->vmem_bytes;
  Diagnostic *diagnostic = report(
      k, k->plan->f->loc, "`%s` needs %s of %s, and %s %s %s %s", k->plan->f->name,
      distinct_bytes(arena, peak, allowed), name, is_allowance ? "on" : "a core of", k->chip->name,
      is_allowance ? "it gets" : "has", allowed ? distinct_bytes(arena, allowed, peak) : "none");
  note_buffers(arena, diagnostic, k->plan, space);
  add_help(diagnostic, "%s", remedies(k, space, allowed));
  return false;
}

static bool check_hbm(const Check *k) {
  Arena *arena = k->c->arena;
  const MemoryPlan *plan = k->plan;
  int64_t need = narrowed((Wide)plan->operand_bytes + plan->peak[SPACE_HBM]),
          room = k->chip->hbm_bytes;
  if (need <= room) return true;
  Diagnostic *diagnostic =
      report(k, plan->f->loc,
             "`%s` needs %s%s of HBM for its operands and workspace, and a core of %s has %s",
             plan->f->name, need == INT64_MAX ? "over " : "", distinct_bytes(arena, need, room),
             k->chip->name, distinct_bytes(arena, room, need));
  for (int i = 0; i < plan->f->operands.count; i++) {
    const Operand *operand = &plan->f->operands.items[i];
    if (plan->operands[i].bytes > 0)
      add_note(diagnostic, operand->loc, "operand `%s` takes %s", operand->name,
               bytes_text(arena, plan->operands[i].bytes));
  }
  note_buffers(arena, diagnostic, plan, SPACE_HBM);
  add_help(diagnostic, "no block shape changes this: use smaller sizes or a narrower type, or "
                       "split the arrays over a `mesh`");
  return false;
}

bool check_tpu_capacity(Compiler *c, const Target *chip, const Function *f,
                        const Arguments *arguments, Severity severity) {
  Check k = {c, chip, plan_memory(c, f, arguments, true), severity};
  if (!k.plan) return false;
  bool fits = check_space(&k, SPACE_VMEM, "VMEM", vmem_allowance(chip, k.plan));
  fits = check_space(&k, SPACE_SMEM, "SMEM", chip->smem_bytes) && fits;
  fits = check_space(&k, SPACE_CMEM, "CMEM", chip->cmem_bytes) && fits;
  return check_hbm(&k) && fits;
}
