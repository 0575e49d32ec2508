// The functions that a product exports for an entry. They only gather their arguments and describe
// the entry to the runtime, with instructions that any CPU has.
#include "backend/host/entry/parts.h"
#include "backend/host/products/names.h"

Signature signature_of(Arena *arena, const Function *entry) {
  Signature s = {.sizes = NEW_ARRAY(arena, int, entry->sizes.count),
                 .params = NEW_ARRAY(arena, int, entry->params.count),
                 .operands = NEW_ARRAY(arena, int, entry->operands.count)};
  for (int i = 0; i < entry->sizes.count; i++)
    s.sizes[i] = is_constant(entry->sizes.items[i].value) ? -1 : s.count++;
  s.size_count = s.count;
  for (int i = 0; i < entry->params.count; i++) s.params[i] = s.count++;
  for (int i = 0; i < entry->operands.count; i++) {
    const Operand *operand = &entry->operands.items[i];
    s.operands[i] = operand->declared == MODE_OUT && operand->dead_output ? -1 : s.count++;
  }
  return s;
}

typedef struct Interface {
  Emitter *e;
  Plan *plan;
  const Function *program;
  Signature signature;
  const char *measure;
} Interface;

static const char *emit_measure(const Interface *in) {
  Arena *arena = in->e->c->arena;
  Builder b = define_function(in->e->module, arena_printf(arena, "%s.needs", in->program->name),
                              LINKAGE_LOCAL_PORTABLE, in->program->loc);
  Value *arguments = add_function_param(&b, ELEM_POINTER, "arguments");
  Value *threads = add_function_param(&b, ELEM_I64, "threads");
  Value *bytes = add_function_param(&b, ELEM_POINTER, "bytes");
  Value **sizes = NEW_ARRAY(arena, Value *, in->program->sizes.count);
  for (int i = 0; i < in->program->sizes.count; i++)
    if (in->signature.sizes[i] >= 0)
      sizes[i] = read_slot(&b, arguments, in->signature.sizes[i], ELEM_I64);
  Needs needs = build_needs(&b, in->plan, sizes, threads);
  for (int i = 0; i <= in->plan->buffers.count; i++) write_slot(&b, bytes, i, needs.bytes[i]);
  set_function_result(&b, build_convert(&b, needs.is_accepted, ELEM_I32));
  return b.f->name;
}

static Value *describe_cpu_needs(Builder *b, const Cpu *cpu) {
  PkCpu record = {.xcr0 = cpu->xcr0, .hwcap = cpu->hwcap, .word_count = cpu->cpuid_count};
  Text bytes = {.arena = b->c->arena};
  text_append(&bytes, &record, sizeof record);
  for (const CpuidBits *word = cpu->cpuid; word < cpu->cpuid + cpu->cpuid_count; word++)
    text_append(&bytes, &(PkCpuWord){word->leaf, word->subleaf, word->reg, word->bits},
                sizeof(PkCpuWord));
  return constant_record(b, bytes.bytes, bytes.length);
}

static void describe_operands(const Interface *in, Builder *b, Value *entry) {
  Arena *arena = b->c->arena;
  VEC(PkOperand) records = {0};
  for (int i = 0; i < in->program->operands.count; i++) {
    const Operand *operand = &in->program->operands.items[i];
    if (operand->mode == MODE_NONE) continue;
    PkOperand record = {in->signature.operands[i], operand->mode & MODE_OUT, 0, 0};
    const char *is_null = arena_printf(arena, "`%s` is NULL", operand->name);
    const char *overlaps = arena_printf(arena, "`%s` overlaps another operand", operand->name);
    record.null_site = add_site(in->e, (FaultSite){CODE_INPUT, operand->loc, is_null, 0});
    if (record.is_written)
      record.overlap_site = add_site(in->e, (FaultSite){CODE_INPUT, operand->loc, overlaps, 0});
    VEC_PUSH(arena, records, record);
  }
  write_field(b, entry, offsetof(PkEntry, operands),
              constant_record(b, records.items, (size_t)records.count * sizeof(PkOperand)));
  write_field(b, entry, offsetof(PkEntry, operand_count), m_index(b, records.count));
}

// A PkEntry with what measuring the workspace reads.
static Value *describe_workspace(const Interface *in, Builder *b) {
  PkLifetimeList lifetimes = buffer_lifetimes(in->plan);
  Value *entry = m_stack(b, sizeof(PkEntry));
  write_field(b, entry, offsetof(PkEntry, measure), m_address(b, in->measure));
  write_field(b, entry, offsetof(PkEntry, buffer_count), m_index(b, in->plan->buffers.count));
  write_field(b, entry, offsetof(PkEntry, lifetimes),
              constant_record(b, lifetimes.items, (size_t)lifetimes.count * sizeof(PkLifetime)));
  return entry;
}

static Value *describe_entry(const Interface *in, Builder *b) {
  const Function *program = in->program;
  bool has_devices = program->mesh.count && !program->mesh.items[0].is_core;
  Value *entry = describe_workspace(in, b);
  write_field(b, entry, offsetof(PkEntry, check), m_address(b, emit_check(in->e, in->plan)));
  write_field(b, entry, offsetof(PkEntry, run), m_address(b, emit_run(in->e, in->plan)));
  write_field(b, entry, offsetof(PkEntry, sites), m_address(b, in->e->site_table.f->name));
  write_field(b, entry, offsetof(PkEntry, cpu), describe_cpu_needs(b, in->e->module->cpu));
  write_field(b, entry, offsetof(PkEntry, size_count), m_index(b, in->signature.size_count));
  write_field(b, entry, offsetof(PkEntry, first_site), m_index(b, add_entry_sites(in->e, program)));
  write_field(b, entry, offsetof(PkEntry, devices),
              m_index(b, has_devices ? device_count(program) : 0));
  write_field(b, entry, offsetof(PkEntry, key),
              m_index(b, (int64_t)function_key(b->c->arena, program)));
  describe_operands(in, b, entry);
  return entry;
}

// Declares the first `count` arguments as parameters, and gives an array that holds them.
static Value *gather_parameters(const Interface *in, Builder *b, int count) {
  const Function *program = in->program;
  ValueList parameters = {0};
  VEC_EACH (size, program->sizes)
    if (!is_constant(size->value))
      VEC_PUSH(b->c->arena, parameters, add_function_param(b, ELEM_I64, size->name));
  VEC_EACH (param, program->params)
    if (parameters.count < count)
      VEC_PUSH(b->c->arena, parameters,
               add_function_param(b, c_elem(param->value->type->elem), param->name));
  for (int i = 0; i < program->operands.count && parameters.count < count; i++)
    if (in->signature.operands[i] >= 0)
      VEC_PUSH(b->c->arena, parameters,
               add_function_param(b, ELEM_POINTER, program->operands.items[i].name));
  Value *arguments = m_stack(b, (int64_t)(count + 1) * SLOT_BYTES);
  for (int i = 0; i < parameters.count; i++) write_slot(b, arguments, i, parameters.items[i]);
  return arguments;
}

static Builder define_exported(const Interface *in, const char *symbol, StringList *symbols,
                               Value **context) {
  VEC_PUSH(in->e->c->arena, *symbols, symbol);
  Builder b = define_function(in->e->module, symbol, LINKAGE_PORTABLE, in->program->loc);
  *context = add_function_param(&b, ELEM_POINTER, "ctx");
  return b;
}

void emit_entry(Emitter *e, Plan *plan, const char *symbol, StringList *symbols) {
  Arena *arena = e->c->arena;
  Interface in = {e, plan, plan->program, signature_of(arena, plan->program), NULL};
  in.measure = emit_measure(&in);
  Value *context;

  Builder b = define_exported(&in, symbol, symbols, &context);
  Value *arguments = e->is_for_loading ? add_function_param(&b, ELEM_POINTER, "arguments")
                                       : gather_parameters(&in, &b, in.signature.count);
  Value *entry = describe_entry(&in, &b);
  set_function_result(&b,
                      m_invoke(&b, "pk_run_entry", ELEM_I32, VALUES(entry, context, arguments)));
  if (e->is_for_loading) return;

  b = define_exported(&in, arena_printf(arena, "%s" WORKSPACE_SUFFIX, symbol), symbols, &context);
  arguments = gather_parameters(&in, &b, in.signature.size_count);
  entry = describe_workspace(&in, &b);
  set_function_result(
      &b, m_invoke(&b, "pk_workspace_need", ELEM_U64, VALUES(entry, context, arguments)));
}
