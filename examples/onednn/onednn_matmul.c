// oneDNN's matmul (version 2) as an extern kernel. Its scratchpad is the kernel's part of the
// workspace, and the query tells `pkc tune` how large that must be.
#include "peak.h"

#include <omp.h>
#include <oneapi/dnnl/dnnl.h>
#include <stdbool.h>

// oneDNN wants its scratchpad aligned, and a workspace need not be.
enum { ALIGNMENT = 64, ARGUMENTS = 4 };

typedef struct Matmul {
  dnnl_engine_t engine;
  dnnl_primitive_desc_t description;
} Matmul;

static dnnl_memory_desc_t matrix(int64_t rows, int64_t columns) {
  dnnl_memory_desc_t layout = {0};
  dnnl_memory_desc_init_by_tag(&layout, 2, (dnnl_dims_t){rows, columns}, dnnl_f32, dnnl_ab);
  return layout;
}

// oneDNN's functions give 0 for success.
static bool describe(Matmul *matmul, int64_t m, int64_t n, int64_t k) {
  dnnl_memory_desc_t a = matrix(m, k), b = matrix(k, n), c = matrix(m, n);
  dnnl_matmul_desc_t operation;
  dnnl_primitive_attr_t attributes = NULL;
  bool failed = dnnl_engine_create(&matmul->engine, dnnl_cpu, 0) ||
                dnnl_matmul_desc_init(&operation, &a, &b, NULL, &c) ||
                dnnl_primitive_attr_create(&attributes) ||
                dnnl_primitive_attr_set_scratchpad_mode(attributes, dnnl_scratchpad_mode_user) ||
                dnnl_primitive_desc_create(&matmul->description, &operation, attributes,
                                           matmul->engine, NULL);
  dnnl_primitive_attr_destroy(attributes);
  return !failed;
}

static void forget(const Matmul *matmul) {
  dnnl_primitive_desc_destroy(matmul->description);
  if (matmul->engine) dnnl_engine_destroy(matmul->engine);
}

static const dnnl_memory_desc_t *layout_of(const Matmul *matmul, int argument) {
  return dnnl_primitive_desc_query_md(matmul->description, dnnl_query_exec_arg_md, argument);
}

static size_t need_of(const Matmul *matmul) {
  size_t bytes = dnnl_memory_desc_get_size(layout_of(matmul, DNNL_ARG_SCRATCHPAD));
  return bytes ? bytes + ALIGNMENT - 1 : 0;
}

static bool execute(const Matmul *matmul, void *const *pointers) {
  dnnl_exec_arg_t arguments[ARGUMENTS] = {{DNNL_ARG_SRC, NULL},
                                          {DNNL_ARG_WEIGHTS, NULL},
                                          {DNNL_ARG_DST, NULL},
                                          {DNNL_ARG_SCRATCHPAD, NULL}};
  dnnl_primitive_t primitive = NULL;
  dnnl_stream_t stream = NULL;
  bool failed = dnnl_primitive_create(&primitive, matmul->description) ||
                dnnl_stream_create(&stream, matmul->engine, dnnl_stream_default_flags);
  for (int i = 0; i < ARGUMENTS && !failed; i++)
    failed = dnnl_memory_create(&arguments[i].memory, layout_of(matmul, arguments[i].arg),
                                matmul->engine, pointers[i]);
  failed = failed || dnnl_primitive_execute(primitive, stream, ARGUMENTS, arguments) ||
           dnnl_stream_wait(stream);
  for (int i = 0; i < ARGUMENTS; i++) dnnl_memory_destroy(arguments[i].memory);
  dnnl_stream_destroy(stream);
  dnnl_primitive_destroy(primitive);
  return !failed;
}

size_t onednn_matmul_scratchpad(int64_t m, int64_t n, int64_t k) {
  Matmul matmul = {0};
  size_t bytes = describe(&matmul, m, n, k) ? need_of(&matmul) : 0;
  forget(&matmul);
  return bytes;
}

int onednn_matmul(const pk_context *ctx, int64_t m, int64_t n, int64_t k, const float *a,
                  const float *b, float *c) {
  // The query is not told the threads, so it counts on OpenMP's default: use no more than that.
  int usual = omp_get_max_threads();
  omp_set_num_threads(ctx->threads > 0 && ctx->threads < usual ? ctx->threads : usual);
  char *scratchpad = ctx->workspace;
  if (scratchpad) scratchpad += -(uintptr_t)scratchpad % ALIGNMENT;
  Matmul matmul = {0};
  bool ok = describe(&matmul, m, n, k) && need_of(&matmul) <= ctx->workspace_bytes &&
            execute(&matmul, (void *[]){(void *)a, (void *)b, c, scratchpad});
  forget(&matmul);
  omp_set_num_threads(usual);
  return !ok;
}
