// Peels the layers off a derived routine, without evaluating anything.
#include "frontend/layers.h"

typedef struct Layers {
  struct {
    const Expr *call;
    bool batches;
  } from_outside[MAX_NESTING];
  int count;
  const Item *declared; // NULL when a layer is faulty
} Layers;

static const Item *named_item(const Module *module, const Expr *expr) {
  if (expr->kind == EXPR_NAME) return find_item(module, expr->text);
  if (expr->kind != EXPR_MEMBER || expr->base->kind != EXPR_NAME) return NULL;
  const Item *import = find_item(module, expr->base->text);
  return import && import->imported ? find_item(import->imported, expr->text) : NULL;
}

bool is_batch_call(const Module *module, const Expr *expr) {
  return expr->kind == EXPR_CALL && expr->base->kind == EXPR_NAME &&
         same_string(expr->base->text, "batch") && !find_item(module, "batch");
}

// Starts from `item`, or if that is NULL from `expr`.
static void peel(Layers *layers, const Module *module, const Expr *expr, const Item *item) {
  layers->count = 0;
  layers->declared = NULL;
  for (int steps = 0; steps < MAX_NESTING; steps++) {
    if (!item && expr->kind == EXPR_CALL) {
      bool batches = is_batch_call(module, expr);
      if (batches && expr->arguments.count < 2) return;
      layers->from_outside[layers->count].call = expr;
      layers->from_outside[layers->count++].batches = batches;
      expr = batches ? expr->arguments.items[0].value : expr->base;
      continue;
    }
    if (!item) item = named_item(module, expr);
    if (!item || !is_routine(item)) return;
    if (!is_derived(item)) {
      layers->declared = item;
      return;
    }
    module = item->module;
    expr = item->stmt->value;
    item = NULL;
  }
}

const Item *declared_routine(const Item *routine) {
  Layers layers;
  peel(&layers, NULL, NULL, routine);
  return layers.declared;
}

const Item *declared_in_expr(const Module *module, const Expr *expr) {
  Layers layers;
  peel(&layers, module, expr, NULL);
  return layers.declared;
}

static const char *batch_size_name(const Expr *call) {
  const Expr *size = call->arguments.items[1].value;
  return size->kind == EXPR_NAME ? size->text : "";
}

static Role declared_role(const Stmt *declaration) {
  switch (declaration->kind) {
  case STMT_SIZE: return ROLE_SIZE;
  case STMT_CONST:
  case STMT_TUNE:
  case STMT_TYPE: return ROLE_SETTING;
  case STMT_PARAM: return ROLE_PARAM;
  case STMT_IN: return ROLE_IN;
  case STMT_OUT: return ROLE_OUT;
  case STMT_INOUT: return ROLE_INOUT;
  default: return ROLE_NONE;
  }
}

static Role role_in_layers(const Layers *layers, const char *name, bool even_fixed) {
  for (int n = 0; n < layers->count; n++) {
    const Expr *call = layers->from_outside[n].call;
    if (layers->from_outside[n].batches) {
      if (same_string(batch_size_name(call), name)) return ROLE_SIZE;
      continue;
    }
    VEC_EACH (argument, call->arguments)
      if (!even_fixed && argument->name && same_string(argument->name, name)) return ROLE_NONE;
  }
  const Stmt *declaration = layers->declared ? header_declaration(layers->declared, name) : NULL;
  return declaration ? declared_role(declaration) : ROLE_NONE;
}

static StringList names_in_layers(const Layers *layers, Arena *arena) {
  StringList all = {0}, open = {0};
  for (int n = 0; n < layers->count; n++)
    if (layers->from_outside[n].batches)
      VEC_PUSH(arena, all, batch_size_name(layers->from_outside[n].call));
  const Stmt *routine = layers->declared ? layers->declared->stmt : NULL;
  for (int n = 0; routine && n < routine->header_length; n++) {
    const Stmt *declaration = routine->body.items[n];
    VEC_EACH (declared, declaration->names)
      if (declared_role(declaration) && declared->name) VEC_PUSH(arena, all, declared->name);
  }
  Map seen = {.arena = arena};
  VEC_EACH (name, all) {
    if (map_get_string(&seen, *name) || !role_in_layers(layers, *name, false)) continue;
    map_put_string(&seen, *name, name);
    VEC_PUSH(arena, open, *name);
  }
  return open;
}

Role role_in_expr(const Module *module, const Expr *expr, const char *name) {
  Layers layers;
  peel(&layers, module, expr, NULL);
  return role_in_layers(&layers, name, false);
}

Role role_in_routine(const Item *routine, const char *name) {
  Layers layers;
  peel(&layers, NULL, NULL, routine);
  return role_in_layers(&layers, name, false);
}

bool ever_had_role(const Module *module, const Expr *expr, const char *name) {
  Layers layers;
  peel(&layers, module, expr, NULL);
  return role_in_layers(&layers, name, true) != ROLE_NONE;
}

StringList names_in_expr(const Module *module, const Expr *expr) {
  Layers layers;
  peel(&layers, module, expr, NULL);
  return names_in_layers(&layers, module->by_name.arena);
}

StringList names_in_routine(const Item *routine) {
  Layers layers;
  peel(&layers, NULL, NULL, routine);
  return names_in_layers(&layers, routine->module->by_name.arena);
}
