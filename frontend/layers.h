// What the syntax alone tells of a kernel or program. A derived one is layers of fixing and
// batching around one that has a header.
#pragma once

#include "frontend/module.h"

bool is_batch_call(const Module *module, const Expr *expr);
// The routine with a header that `routine` is made of. NULL when its definition is faulty.
const Item *declared_routine(const Item *routine);
const Item *declared_in_expr(const Module *module, const Expr *expr);
// What a name is to a caller of the routine that `expr` gives; ROLE_NONE once a layer has fixed it.
Role role_in_expr(const Module *module, const Expr *expr, const char *name);
Role role_in_routine(const Item *routine, const char *name);
// Whether it has a role, or had one before a layer fixed it.
bool ever_had_role(const Module *module, const Expr *expr, const char *name);
// The names that have a role, in the order of the C interface.
StringList names_in_expr(const Module *module, const Expr *expr);
StringList names_in_routine(const Item *routine);
