// A loaded file: its syntax tree, and its top-level names.
#pragma once

#include "frontend/frontend.h"
#include "grammar/ast.h"

typedef struct Item {
  const Module *module;
  const Stmt *stmt;
  const Declarator *name;
  const Module *imported; // of an `import`
  int order;              // of a const, among those of its module
  Map declarations;       // of its header, by name
  StmtList rules;         // the `dce` rules that name it
} Item;

typedef VEC(const Item *) ItemList;

struct Module {
  const Source *source;
  StmtList stmts;
  Map by_name;
  ItemList items, constants;
  StringList entries, files;
  bool loading; // an import of it now would close a cycle
};

const Item *find_item(const Module *module, const char *name);
Loc item_loc(const Item *item);
// A kernel or program of any form.
bool is_routine(const Item *item);
bool is_derived(const Item *item);
// The declaration of `name` in the header of a kernel or program that is not derived, or NULL.
const Stmt *header_declaration(const Item *routine, const char *name);
