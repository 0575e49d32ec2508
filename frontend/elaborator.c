// The elaborator's housekeeping: places, faults, limits, the header and regions.
#include "frontend/elaborator.h"

#include "frontend/builtins/builtins.h"

// Code that leaves no operation behind must end too, and so must a flood of errors.
enum { MAX_WORK = 12 * MAX_OPERATIONS, MAX_RAISED = 50 * MAX_ERRORS };

Session *new_session(Compiler *c, const Module *module, const Request *request) {
  Session *session = NEW(c->arena, Session);
  Map empty = {.arena = c->arena};
  *session = (Session){.arena = c->arena,
                       .module = module,
                       .request = request,
                       .builtins = empty,
                       .constants = empty,
                       .instances = empty,
                       .pins = empty};
  index_builtins(&session->builtins);
  return session;
}

Elaborator *new_elaborator(Session *session, const Compiler *c, const Item *item,
                           FunctionKind kind) {
  Arena *arena = session->arena;
  Compiler *own = arena_copy(arena, c, 1, sizeof *c);
  own->diagnostics = new_faults(arena);
  Elaborator *e = NEW(arena, Elaborator);
  Map empty = {.arena = arena};
  *e = (Elaborator){.b = {.c = own, .f = new_function(own, kind, item->name->name, item_loc(item))},
                    .c = own,
                    .session = session,
                    .grid = {.grid = NEW(arena, Grid)},
                    .header_copies = empty,
                    .sizes_sought = empty,
                    .call_labels = empty};
  e->scope = new_scope(e, NULL, 0, item->module);
  enter_region(e, new_block(own), false, true);
  return e;
}

Loc loc_of(const Elaborator *e, Span span) {
  Loc loc = span_loc(e->scope->module->source, span);
  loc.caller = e->inlining ? e->inlining->call : NULL;
  return loc;
}

const char *quote(const Elaborator *e, Span span) {
  return span_text(e->c->arena, e->scope->module->source, span);
}

Builder *builder_at(Elaborator *e, Span span) {
  e->b.loc = loc_of(e, span);
  return &e->b;
}

Diagnostic *refuse(Elaborator *e, Code code, Span span, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  Diagnostic *error =
      report_v(e->c->diagnostics, SEVERITY_ERROR, code, loc_of(e, span), format, arguments);
  va_end(arguments);
  if (e->c->diagnostics->error_count > MAX_RAISED) e->stopped = true;
  return error;
}

bool has_failed(const Elaborator *e) { return e->c->diagnostics->error_count > 0; }

Diagnostics *new_faults(Arena *arena) {
  return arena_copy(arena, &(Diagnostics){.arena = arena}, 1, sizeof(Diagnostics));
}

void report_all(Diagnostics *into, const Diagnostics *from) {
  VEC_EACH (diagnostic, from->list) report_again(into, *diagnostic);
}

// The calls that led to a limit are too many to list, so it points at the outermost.
static Diagnostic *exhaust(Elaborator *e, Span span, const char *message) {
  Loc loc = loc_of(e, span);
  while (loc.caller) loc = *loc.caller;
  e->session->exhausted = true;
  return report_error(e->c->diagnostics, CODE_LIMIT, loc, "%s", message);
}

void refuse_operations(Elaborator *e, Span span) {
  const char *message =
      arena_printf(e->c->arena, "`%s` has more than %d operations after inlining and unrolling",
                   e->b.f->name, MAX_OPERATIONS);
  add_help(exhaust(e, span, message), "use `for` in place of `unroll for` or of repeated calls");
}

void refuse_nesting(Elaborator *e, Span span, const char *what) {
  exhaust(e, span, arena_printf(e->c->arena, "%s nest more than %d deep", what, MAX_NESTING));
}

bool may_continue(Elaborator *e, Span span) {
  if (e->stopped || e->session->exhausted) return false;
  if (++e->session->work <= MAX_WORK && e->b.f->value_count + e->expansions <= MAX_OPERATIONS)
    return true;
  refuse_operations(e, span);
  return false;
}

void name_value(Value *value, const char *name) {
  if (value && !value->name && !is_constant(value)) value->name = name;
}

Value *in_header(Elaborator *e, Value *scalar) {
  const Op *op = scalar->op;
  if (!op) return scalar;
  Value *copy = map_get_pointer(&e->header_copies, scalar);
  if (copy) return copy;
  Value *args[3];
  for (int n = 0; n < op->args.count; n++) args[n] = in_header(e, op_arg(op, n));
  Builder header = {e->c, e->b.f, e->b.f->header, op->loc};
  copy = build_elementwise(&header, op->code, scalar->type->elem, op->args.count, args);
  name_value(copy, scalar->name);
  map_put_pointer(&e->header_copies, scalar, copy);
  map_put_pointer(&e->header_copies, copy, copy);
  return copy;
}

Region *enter_region(Elaborator *e, Block *block, bool conditional, bool apart) {
  Region *region = NEW(e->c->arena, Region);
  *region = (Region){.parent = e->region,
                     .root = apart ? region : e->region->root,
                     .outer_block = e->b.block,
                     .open = true,
                     .conditional = conditional || (!apart && e->region->conditional)};
  e->b.block = block;
  e->region = region;
  return region;
}

ChangeList leave_region(Elaborator *e) {
  Region *region = e->region;
  VEC_EACH (change, region->changes) {
    Value *last = change->variable->term.value;
    change->variable->term.value = change->value;
    change->variable->changed_in = change->outer_change;
    change->value = last;
  }
  region->open = false;
  e->b.block = region->outer_block;
  e->region = region->parent;
  return region->changes;
}

bool in_sight(const Elaborator *e, const Region *region) {
  return region->open && region->root == e->region->root;
}

void set_variable(Elaborator *e, Symbol *variable, Value *value) {
  Region *region = e->region;
  if (variable->region != region && variable->changed_in != region) {
    VEC_PUSH(e->c->arena, region->changes,
             (Change){variable, variable->term.value, variable->changed_in});
    variable->changed_in = region;
  }
  name_value(value, variable->name->name);
  variable->term.value = value;
}
