// Stores, checks, prints, copies and semaphores.
#include "backend/pallas/code/printer.h"

#include <inttypes.h>
#include <string.h>

void print_assignment(Printer *p, ValueList results, const char *value, int now) {
  StringList targets = {0};
  bool any = false;
  VEC_EACH (result, results) {
    any |= is_used(p, *result);
    PUSH(p, targets, is_used(p, *result) ? name_variable(p, *result, now) : "_");
  }
  if (!any)
    put_line(&p->lines, "%s", value);
  else if (!same_string(comma_list(p->arena, targets), value))
    put_line(&p->lines, "%s = %s", comma_list(p->arena, targets), value);
}

static void print_store(Printer *p, const Op *op) {
  const char *target = access_text(p, op_arg(op, 0));
  const Value *value = op_arg(op, 1);
  Elem elem = value->type->elem, stored = stored_elem(p->kernel, elem);
  const Op *update = stored == elem ? inlined_op(p, value) : NULL;
  if (update && infix_symbol(update) && op_info(update->code)->rule != RULE_COMPARE &&
      same_string(exact(p, op_arg(update, 0)).text, target))
    put_line(&p->lines, "%s %s= %s", target, infix_symbol(update),
             loose(p, op_arg(update, 1)).text);
  else
    put_line(&p->lines, "%s = %s", target, cast(p, exact(p, value), elem, stored).text);
}

static void print_check(Printer *p, const Op *op) {
  const char *condition = exact(p, op_arg(op, 0)).text;
  const char *message = op->text && *op->text ? op->text : "assertion failed";
  put_line(&p->lines, p->is_public ? "_require(%s, %s)" : "_check(%s, %s, interpret)", condition,
           quoted(p->arena, message));
}

static void print_print(Printer *p, const Op *op) {
  StringList parts = {0};
  int64_t done = 0;
  for (int i = 0; i <= op->args.count; i++) {
    int64_t end = i < op->args.count ? op_int(op, i) : (int64_t)strlen(op->text);
    if (end > done)
      PUSH(p, parts,
           quoted(p->arena, arena_string(p->arena, op->text + done, (size_t)(end - done))));
    if (i < op->args.count) PUSH(p, parts, exact(p, op_arg(op, i)).text);
    done = end;
  }
  PUSH(p, parts, "interpret=interpret");
  put_line(&p->lines, "_print(%s)", comma_list(p->arena, parts));
}

// The first `count` arguments.
static const char *arguments(Printer *p, const Op *op, int count) {
  StringList texts = {0};
  for (int i = 0; i < count; i++) PUSH(p, texts, loose(p, op_arg(op, i)).text);
  return comma_list(p->arena, texts);
}

static const char *to_device(Printer *p, const Value *id) {
  if (device_count(p->f) == 1 && core_count(p->f) > 1) return "";
  return FORMAT(p, ", device_id=%s, device_id_type=pl.DeviceIdType.LOGICAL", loose(p, id).text);
}

static const char *cores_text(Printer *p, const char *keyword, const char *value) {
  return core_count(p->f) > 1 ? FORMAT(p, ", %s=%s", keyword, value) : "";
}

static const char *remote_copy(Printer *p, const Op *op) {
  return FORMAT(p, "pltpu.async_remote_copy(%s%s)", arguments(p, op, 4),
                to_device(p, op_arg(op, 4)));
}

static const char *effect_text(Printer *p, const Op *op) {
  static const char *const functions[OP_COUNT] = {
      [OP_COPY] = "pltpu.sync_copy",       [OP_COPY_START] = "pltpu.async_copy",
      [OP_SIGNAL] = "pl.semaphore_signal", [OP_WAIT] = "pl.semaphore_wait",
      [OP_SEM_READ] = "pl.semaphore_read", [OP_WAIT_BYTES] = "_wait_for",
      [OP_PRNG_SEED] = "_prng_seed"};
  switch (op->code) {
  case OP_CALL: return p->call_text(p, op);
  case OP_REMOTE_START: return remote_copy(p, op);
  case OP_REMOTE_SIGNAL:
    return FORMAT(p, "pl.semaphore_signal(%s%s%s)", arguments(p, op, 2),
                  to_device(p, op_arg(op, 2)),
                  cores_text(p, "core_index", loose(p, op_arg(op, 3)).text));
  case OP_BARRIER_SEM:
    return FORMAT(p, "_barrier(devices=%" PRId64 "%s)", device_count(p->f),
                  cores_text(p, "cores", FORMAT(p, "%" PRId64, core_count(p->f))));
  case OP_DELAY: return FORMAT(p, "_delay(%s, interpret)", arguments(p, op, 1));
  case OP_PRNG_BITS:
    return FORMAT(p, "_prng_bits(%s, %s)", arguments(p, op, 1), shape_text(p, op_result(op)->type));
  case OP_PRNG_SKIP:
    return FORMAT(p, "_prng_skip(%s, %" PRId64 ")", arguments(p, op, 1), op_int(op, 0));
  default: return FORMAT(p, "%s(%s)", functions[op->code], arguments(p, op, op->args.count));
  }
}

void print_effect(Printer *p, const Op *op) {
  switch (op->code) {
  case OP_STORE: print_store(p, op); break;
  case OP_ASSERT:
  case OP_REQUIRE: print_check(p, op); break;
  case OP_PRINT: print_print(p, op); break;
  case OP_RELEASE: break;
  default: print_assignment(p, op->results, effect_text(p, op), op_span(&p->plan, op)->start);
  }
}
