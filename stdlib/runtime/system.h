// What the runtime needs of the C library and of OpenMP. The bitcode is compiled for architectures
// whose system headers may not be installed, so there it declares these itself.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if __STDC_HOSTED__
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>
#else
// Linux on x86-64 and AArch64. Zeros are a valid mutex and a valid condition.
typedef unsigned long pthread_t;
typedef struct {
  long opaque[6];
} pthread_mutex_t, pthread_cond_t;
typedef struct FILE FILE;
enum { O_RDONLY = 0, O_CLOEXEC = 02000000, MADV_HUGEPAGE = 14, AT_HWCAP = 16 };
enum { RTLD_LAZY = 1, RTLD_NOLOAD = 4, RTLD_NODELETE = 0x1000 };
extern FILE *stderr;

void *malloc(size_t bytes);
void free(void *memory);
void *memcpy(void *to, const void *from, size_t bytes);
void *memmove(void *to, const void *from, size_t bytes);
void *memset(void *to, int byte, size_t bytes);
char *strchr(const char *text, int character);
char *strrchr(const char *text, int character);
size_t strlen(const char *text);
long strtol(const char *text, char **end, int base);
double strtod(const char *text, char **end);
int snprintf(char *text, size_t bytes, const char *format, ...);
size_t fwrite(const void *items, size_t item_bytes, size_t count, FILE *file);
void flockfile(FILE *file);
void funlockfile(FILE *file);
char *getenv(const char *name);
unsigned long getauxval(unsigned long type);
void *dlopen(const char *path, int flags);
int getpid(void);
int open(const char *path, int flags, ...);
long read(int file, void *to, size_t bytes);
int close(int file);
int madvise(void *memory, size_t bytes, int advice);
int sched_yield(void);
int pthread_create(pthread_t *thread, const void *attributes, void *(*run)(void *), void *argument);
int pthread_join(pthread_t thread, void **result);
int pthread_mutex_lock(pthread_mutex_t *mutex);
int pthread_mutex_unlock(pthread_mutex_t *mutex);
int pthread_cond_wait(pthread_cond_t *condition, pthread_mutex_t *mutex);
int pthread_cond_broadcast(pthread_cond_t *condition);
#endif

// What `#pragma omp parallel` becomes under GCC. LLVM's and Intel's libraries export it too.
void GOMP_parallel(void (*run)(void *), void *argument, unsigned threads, unsigned flags);
int omp_get_thread_num(void);
int omp_get_num_threads(void);
int omp_get_num_procs(void);

// For what generated code calls from many places.
#define PK_OUTLINED __attribute__((noinline))

static inline int64_t pk_min(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t pk_max(int64_t a, int64_t b) { return a > b ? a : b; }

// Of counts that are not negative; both stop at INT64_MAX.
static inline int64_t pk_sum(int64_t a, int64_t b) { return a > INT64_MAX - b ? INT64_MAX : a + b; }
static inline int64_t pk_product(int64_t a, int64_t b) {
  int64_t product;
  return __builtin_mul_overflow(a, b, &product) ? INT64_MAX : product;
}
