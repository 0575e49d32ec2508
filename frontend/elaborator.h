// Elaboration runs the source at compile time: it evaluates what is known, and appends IR for the
// rest. This is its state, with the scopes of names and the regions of control that it is inside.
#pragma once

#include "frontend/term.h"
#include "ir/builder.h"

// What one request shares among all the functions that it reaches.
typedef struct Session {
  Arena *arena;
  const Module *module;
  const Request *request;
  Map builtins;   // by name
  Map constants;  // the top-level ones, by item; and by module, how many are begun
  Map instances;  // by binding
  Map pins;       // by array
  int64_t work;   // expressions and statements so far
  int depth;      // expressions that are being evaluated
  bool exhausted; // a limit was reported, so all is abandoned
} Session;

typedef enum SymbolKind {
  SYMBOL_FIXED,
  SYMBOL_LET,
  SYMBOL_SIZE,
  SYMBOL_TYPE,
  SYMBOL_PARAMETER,
  SYMBOL_SCRATCH,  // among statements: its scope releases it
  SYMBOL_VARIABLE, // `term.value` is its current value
  SYMBOL_ALIAS,    // a header's `let` that must be evaluated where it is used
  SYMBOL_HIDDEN,   // declared, but not available here; `role` says why
} SymbolKind;

typedef struct Symbol {
  const Declarator *name;
  SymbolKind kind;
  const char *role; // for messages, as "a loop counter"
  Term term;
  int order; // in its scope
  bool used, assigned;
  bool is_output;            // of a program
  struct Region *region;     // where a variable was declared, or an alias last evaluated
  struct Region *changed_in; // the innermost region that has noted a change to it
  const Closure *definition; // of an alias
  bool loads_blocks;         // an alias whose value may change, so each use reads it anew
} Symbol;

typedef VEC(Symbol *) SymbolList;

typedef struct Scope {
  struct Scope *parent;
  int visible; // how many names of the parent it sees
  const Module *module;
  SymbolList symbols;
  Map *by_name; // once it holds more than a few
} Scope;

typedef struct Change {
  Symbol *variable;
  Value *value; // from before the region while that is open; then as the region left it
  struct Region *outer_change;
} Change;

typedef VEC(Change) ChangeList;

// A block of the IR that is being filled.
typedef struct Region {
  struct Region *parent;
  const struct Region *root; // regions with different roots share only the function's header
  Block *outer_block;
  bool open;
  bool conditional; // a run may never get here
  ChangeList changes;
} Region;

// A `fn` that is being inlined.
typedef struct Inlining {
  const struct Inlining *outer;
  const Stmt *fn;
  const Region *region;
  const Loc *call;
  int depth;
  Term result;
} Inlining;

typedef struct Elaborator {
  Builder b;
  Compiler *c; // with diagnostics of its own, as a pass may be thrown away
  Session *session;
  struct Binding *binding; // NULL outside a kernel or program
  const Stmt *rule;        // the `dce` rule that is being elaborated, or NULL
  Scope *scope;
  Region *region;
  Inlining *inlining;
  GridState grid;           // a kernel's own
  Map header_copies;        // see in_header
  Map sizes_sought;         // the values that need_constant has been through
  Map call_labels;          // see choices.c
  const char *label_prefix; // in a rule
  const char *target;       // what the statement at hand assigns to, for those labels
  int64_t expansions;       // branches, inlined calls and unrolled turns, which count as operations
  int64_t block_loads;      // so far, of memory other than tables
  bool drafting;            // a header's `let` is being tried out, so it may load what a step can
  bool in_step;             // effects are allowed here
  bool counts_cost;         // a hint or budget is being read, so overflow is [cost-overflow]
  bool discarding;          // inside an alternative that is not in force
  bool skipped;             // some code was passed over because of poison
  bool unmet;               // a `require` has failed
  bool stopped;             // nothing more is worth reporting
} Elaborator;

Session *new_session(Compiler *c, const Module *module, const Request *request);
// Starts on an empty function, with empty diagnostics. Until another region is entered, code goes
// into a draft that is thrown away, from which in_header takes what is needed.
Elaborator *new_elaborator(Session *session, const Compiler *c, const Item *item,
                           FunctionKind kind);

// A place in the source at hand, with the calls that led to it.
Loc loc_of(const Elaborator *e, Span span);
const char *quote(const Elaborator *e, Span span);
// The builder, set to give this place to what it appends.
Builder *builder_at(Elaborator *e, Span span);
Diagnostic *refuse(Elaborator *e, Code code, Span span, const char *format, ...) PRINTF_LIKE(4);
bool has_failed(const Elaborator *e);
Diagnostics *new_faults(Arena *arena);
// Adds what was collected elsewhere.
void report_all(Diagnostics *into, const Diagnostics *from);

// Counts one unit of work. False once a limit is passed, or when elaboration has stopped.
bool may_continue(Elaborator *e, Span span);
void refuse_operations(Elaborator *e, Span span);
void refuse_nesting(Elaborator *e, Span span, const char *what);

// The same scalar in the function's header. It must use only sizes, params and constants.
Value *in_header(Elaborator *e, Value *scalar);

// Regions and variables

// Moves the builder into `block`. With `apart`, nothing computed so far is in sight.
Region *enter_region(Elaborator *e, Block *block, bool conditional, bool apart);
// Goes back to the block that the builder was in. Variables get their earlier values back, and what
// the region made of them is returned.
ChangeList leave_region(Elaborator *e);
bool in_sight(const Elaborator *e, const Region *region);
void set_variable(Elaborator *e, Symbol *variable, Value *value);
// Gives a value its name in the source, unless it has one.
void name_value(Value *value, const char *name);

// Scopes

Scope *new_scope(Elaborator *e, Scope *parent, int visible, const Module *module);
void open_scope(Elaborator *e);
// Releases its scratch, and warns of its unused arrays.
void close_scope(Elaborator *e);
// What is in scope now, to come back to.
Closure *capture(Elaborator *e, const Stmt *stmt);
// After a [duplicate-name], and for `_`, the symbol that is returned is in no scope.
Symbol *declare(Elaborator *e, const Declarator *name, SymbolKind kind, const char *role,
                Term term);
Symbol *find_symbol(const Scope *scope, const char *name);
