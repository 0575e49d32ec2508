// Prints the IR. Values are numbered afresh in the order of their definitions, so the text of a
// function does not depend on the passes that it went through. docs/architecture.md has a sample.
#include "ir/printer.h"

#include <inttypes.h>
#include <math.h>

// Long `else if` chains nest deeply, and their text must stay linear in size.
enum { MAX_INDENT = 32 };

typedef struct Printer {
  Text *out;
  Map function_numbers;
  int function_count;
  int *numbers; // by id
  int value_count, depth;
  const Source *source; // of the last place printed, which the next need not repeat
} Printer;

static void print_string(Printer *p, const char *string) {
  text_put(p->out, " \"");
  for (const unsigned char *at = (const unsigned char *)string; *at; at++) {
    if (*at < ' ' || *at > '~' || *at == '"' || *at == '\\')
      text_printf(p->out, "\\%02x", *at);
    else
      text_append(p->out, at, 1);
  }
  text_put(p->out, "\"");
}

static void print_place(Printer *p, Loc loc) {
  for (const Loc *at = &loc; at && at->source; at = at->caller) {
    text_put(p->out, at == &loc ? " at" : " from");
    if (!p->source || !same_string(at->source->path, p->source->path))
      print_string(p, at->source->path);
    p->source = at->source;
    text_printf(p->out, " %d:%d+%d", at->line, at->column, at->width);
  }
}

static void start_line(Printer *p, const char *word) {
  text_printf(p->out, "\n%*s%s", 2 * (p->depth < MAX_INDENT ? p->depth : MAX_INDENT), "", word);
}

static void print_scalar(Printer *p, Scalar scalar) {
  const char *text = scalar_text(p->out->arena, scalar);
  if (scalar.elem == ELEM_I64 || scalar.elem == ELEM_BOOL)
    text_put(p->out, text);
  else if (elem_is_float(scalar.elem) && isnan(scalar_float(scalar)))
    text_printf(p->out, "%s(#%" PRIu64 ")", elem_name(scalar.elem), scalar.bits);
  else
    text_printf(p->out, "%s(%s)", elem_name(scalar.elem), text);
}

static void print_value(Printer *p, const Value *value) {
  if (is_constant(value))
    print_scalar(p, value->constant);
  else
    text_printf(p->out, "%%%d", p->numbers[value->id]);
}

static void print_values(Printer *p, const ValueList *values) {
  for (int i = 0; i < values->count; i++) {
    text_put(p->out, i ? ", " : "");
    print_value(p, values->items[i]);
  }
}

static void print_type(Printer *p, const Value *value) {
  const Type *type = value->type;
  text_put(p->out, elem_name(type->elem));
  if (type->kind == TYPE_SCALAR) return;
  text_put(p->out, type->kind == TYPE_VECTOR ? "<" : "[");
  for (int axis = 0; axis < type->rank; axis++) {
    text_put(p->out, axis ? ", " : "");
    if (value->dims)
      print_value(p, value->dims[axis]);
    else
      text_printf(p->out, "%" PRId64, type->dims[axis]);
  }
  text_put(p->out, type->kind == TYPE_VECTOR ? ">" : "]");
  if (value->dims)
    text_printf(p->out, " @%s", type->kind == TYPE_VIEW ? space_name(type->space) : "array");
}

static void print_definition(Printer *p, const Value *value) {
  p->numbers[value->id] = p->value_count++;
  print_value(p, value);
  if (value->name) print_string(p, value->name);
  text_put(p->out, ": ");
  print_type(p, value);
}

static void print_definitions(Printer *p, const ValueList *values) {
  for (int i = 0; i < values->count; i++) {
    text_put(p->out, i ? ", " : "");
    print_definition(p, values->items[i]);
  }
}

static void print_op_head(Printer *p, const Op *op) {
  print_definitions(p, &op->results);
  text_printf(p->out, "%s%s(", op->results.count ? " = " : "", op_info(op->code)->name);
  print_values(p, &op->args);
  text_put(p->out, ")");
  for (int i = 0; i < op->ints.count; i++)
    text_printf(p->out, "%s%" PRId64, i ? ", " : " [", op_int(op, i));
  if (op->ints.count) text_put(p->out, "]");
  if (op->text) print_string(p, op->text);
}

static void print_function_number(Printer *p, const Function *f) {
  text_printf(p->out, " @%d", *(const int *)map_get_pointer(&p->function_numbers, f));
}

// Starts a line of a signature or a grid.
static void print_item(Printer *p, const char *word, const char *name, Loc loc) {
  start_line(p, word);
  if (name) print_string(p, name);
  print_place(p, loc);
  text_put(p->out, " ");
}

static void print_block(Printer *p, const Block *block);

static void print_window(Printer *p, const Window *window) {
  print_item(p, "window", window->name, window->loc);
  text_printf(p->out, "%s ", mode_name(window->mode));
  print_value(p, window->source);
  for (int axis = 0; axis < window->source->type->rank; axis++) {
    text_put(p->out, axis ? ", " : " [");
    if (window->dropped[axis])
      text_put(p->out, "_");
    else
      text_printf(p->out, "%" PRId64, window->block[axis]);
  }
  text_put(p->out, window->source->type->rank ? "] " : " [] ");
  text_printf(p->out, "%s buffers %d pad ",
              window->whole       ? "whole"
              : window->by_offset ? "offset"
                                  : "blocks",
              window->buffers);
  print_scalar(p, window->pad);
  text_put(p->out, " as ");
  print_definition(p, window->view);
  print_block(p, window->map);
}

static void print_grid(Printer *p, const Grid *grid) {
  p->depth++;
  VEC_EACH (axis, grid->axes) {
    print_item(p, "axis", axis->name, axis->loc);
    text_printf(p->out, "%s ", axis_kind_name(axis->kind));
    print_definition(p, axis->index);
    text_put(p->out, " below ");
    print_value(p, axis->length);
  }
  VEC_EACH (window, grid->windows) print_window(p, window);
  VEC_EACH (scratch, grid->scratch) {
    print_item(p, "keep", NULL, scratch->loc);
    print_definition(p, scratch->view);
  }
  p->depth--;
  start_line(p, "step");
}

static void print_block(Printer *p, const Block *block) {
  text_put(p->out, " {");
  p->depth++;
  if (block->params.count) start_line(p, "take ");
  print_definitions(p, &block->params);
  VEC_EACH (item, block->ops) {
    const Op *op = *item;
    start_line(p, "");
    print_op_head(p, op);
    if (op->callee) print_function_number(p, op->callee);
    print_place(p, op->loc);
    if (op->grid) print_grid(p, op->grid);
    for (int i = 0; i < 2 && op->regions[i]; i++) print_block(p, op->regions[i]);
  }
  if (block->results.count) start_line(p, "give ");
  print_values(p, &block->results);
  p->depth--;
  start_line(p, "}");
}

static void print_scalar_inputs(Printer *p, const Function *f) {
  VEC_EACH (size, f->sizes) {
    print_item(p, "size", size->name, size->loc);
    text_put(p->out, size->is_static ? "static " : "");
    (is_constant(size->value) ? print_value : print_definition)(p, size->value);
  }
  VEC_EACH (param, f->params) {
    print_item(p, "param", param->name, param->loc);
    print_definition(p, param->value);
    text_put(p->out, param->fallback ? " default " : "");
    if (param->fallback) print_value(p, param->fallback);
  }
  VEC_EACH (setting, f->settings) {
    print_item(p, setting_kind_name(setting->kind), setting->name, NO_LOC);
    if (setting->kind == SETTING_TYPE)
      text_put(p->out, elem_name(setting->value.elem));
    else
      print_scalar(p, setting->value);
  }
  VEC_EACH (axis, f->mesh) {
    print_item(p, "mesh", axis->name, axis->loc);
    text_put(p->out, axis->is_core ? "core " : "");
    print_definition(p, axis->index);
    text_printf(p->out, " below %" PRId64, axis->length);
  }
}

static void print_claims(Printer *p, const char *word, const ClaimList *claims) {
  VEC_EACH (claim, *claims) {
    print_item(p, word, figure_name(claim->figure), claim->loc);
    print_value(p, claim->value);
  }
}

static void print_signature(Printer *p, const Function *f) {
  print_scalar_inputs(p, f);
  start_line(p, "header");
  print_block(p, f->header);
  VEC_EACH (operand, f->operands) {
    print_item(p, "operand", operand->name, operand->loc);
    text_printf(p->out, "%s now %s %s", mode_name(operand->declared), mode_name(operand->mode),
                operand->dead_output ? "dead " : "");
    print_definition(p, operand->value);
  }
  print_claims(p, "hint", &f->hints);
  print_claims(p, "budget", &f->budgets);
  VEC_EACH (rule, f->rules) {
    print_item(p, "rule", NULL, rule->loc);
    text_put(p->out, "is");
    print_function_number(p, rule->program);
  }
  if (f->symbol) start_line(p, "symbol");
  if (f->symbol) print_string(p, f->symbol);
  if (f->query) start_line(p, "query");
  if (f->query) print_string(p, f->query);
  if (f->workspace) start_line(p, "workspace ");
  if (f->workspace) print_value(p, f->workspace);
  if (f->workspace_bound) start_line(p, "bound ");
  if (f->workspace_bound) print_value(p, f->workspace_bound);
}

static void print_function(Printer *p, const Function *f);

static void print_callee(Op *op, void *printer) {
  if (op->callee) print_function(printer, op->callee);
}

static void print_function(Printer *p, const Function *f) {
  if (map_get_pointer(&p->function_numbers, f)) return;
  walk_ops(f->body, print_callee, p);
  VEC_EACH (rule, f->rules) print_function(p, rule->program);
  Arena *arena = p->function_numbers.arena;
  map_put_pointer(&p->function_numbers, f, arena_copy(arena, &p->function_count, 1, sizeof(int)));
  p->function_count++;
  p->numbers = NEW_ARRAY(arena, int, f->value_count);
  p->value_count = 0;
  text_put(p->out, function_kind_name(f->kind));
  print_function_number(p, f);
  print_string(p, f->name);
  print_place(p, f->loc);
  text_put(p->out, f->stands_in ? " stands_in" : "");
  p->depth = 1;
  if (f->kind != FUNCTION_MACHINE) print_signature(p, f);
  start_line(p, "body");
  print_block(p, f->body);
  text_put(p->out, "\n\n");
}

void print_ir(Text *out, int count, Function *const *entries) {
  Arena arena = arena_like(out->arena);
  Printer p = {.out = out, .function_numbers = {.arena = &arena}};
  for (int i = 0; i < count; i++) print_function(&p, entries[i]);
  for (int i = 0; i < count; i++) {
    text_put(out, "entry");
    print_function_number(&p, entries[i]);
    text_put(out, "\n");
  }
  arena_free(&arena);
}
