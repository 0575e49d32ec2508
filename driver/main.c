// The process around a command. It gives the work a deep stack, and sees to it that an interrupt,
// a failed allocation or a crash says what happened and leaves no temporary file behind. Nothing
// else in the compiler exits, or knows of signals.
#include "driver/commands/commands.h"
#include "ir/support/files.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum { FULL_STACK = 1 << 30, LEAST_STACK = 1 << 25, WATCHER_STACK = 1 << 18 };

// Signals and allocation failures come with no context, so these two belong to the process.
static pthread_mutex_t writing = PTHREAD_MUTEX_INITIALIZER;
static const char *temp_folder;

// Waits for files that are half written, and lets no more be started.
static void clean_up(void) {
  pthread_mutex_lock(&writing);
  if (temp_folder) remove_folder(temp_folder);
}

static void out_of_memory(size_t bytes) {
  if (bytes == SIZE_MAX)
    fputs("pkc: error[limit]: out of memory: more is needed than can be addressed\n", stderr);
  else
    fprintf(stderr, "pkc: error[limit]: out of memory: %zu more bytes were needed\n", bytes);
  clean_up();
  _exit(EXIT_FAULT);
}

// Jansson would leave out whatever it cannot allocate, and go on.
static void *allocate_for_json(size_t bytes) {
  void *memory = malloc(bytes);
  if (!memory) out_of_memory(bytes);
  return memory;
}

typedef struct Watch {
  sigset_t interrupts;
  sem_t started;
} Watch;

// Ends by the same signal, so that a shell or `make` stops too.
static void *watch_for_interrupt(void *context) {
  Watch *watch = context;
  const sigset_t *interrupts = &watch->interrupts;
  int number = 0;
  sem_post(&watch->started);
  sigwait(interrupts, &number);
  clean_up();
  fputs("\npkc: error: interrupted; no file was left half written\n", stderr);
  signal(number, SIG_DFL);
  pthread_sigmask(SIG_UNBLOCK, interrupts, NULL);
  raise(number);
  return NULL;
}

// LLVM and GMP abort when an allocation fails, which leaves its mark in `errno`.
static void report_crash(int number) {
  bool starved = errno == ENOMEM;
  const char *message =
      starved ? "pkc: error[limit]: out of memory\n"
              : "pkc: error[internal]: crashed, in the compiler itself or in an extern kernel\n";
  if (temp_folder) rmdir(temp_folder);
  if (write(STDERR_FILENO, message, strlen(message)) < 0 || starved) _exit(EXIT_FAULT);
  raise(number);
}

static void handle_signals(sigset_t *interrupts) {
  // A closed pipe and a file size limit become errors of the write that meets them.
  signal(SIGPIPE, SIG_IGN);
  signal(SIGXFSZ, SIG_IGN);
  static const int crashes[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};
  struct sigaction before, action = {.sa_handler = report_crash, .sa_flags = SA_RESETHAND};
  for (int i = 0; i < COUNT_OF(crashes); i++) // a sanitizer's own handler says more
    if (sigaction(crashes[i], NULL, &before) == 0 && before.sa_handler == SIG_DFL)
      sigaction(crashes[i], &action, NULL);
  sigemptyset(interrupts);
  sigaddset(interrupts, SIGINT);
  sigaddset(interrupts, SIGTERM);
  if (sigaction(SIGHUP, NULL, &before) == 0 && before.sa_handler != SIG_IGN)
    sigaddset(interrupts, SIGHUP);
  pthread_sigmask(SIG_BLOCK, interrupts, NULL);
}

// Were one of the three closed, the next file to be opened would receive what is printed.
static void fill_standard_streams(void) {
  int file = 0;
  do file = open("/dev/null", O_RDONLY);
  while (file >= 0 && file <= STDERR_FILENO);
  if (file >= 0) close(file);
}

static int start_thread(pthread_t *thread, size_t stack, void *(*work)(void *), void *context) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack);
  int failure = pthread_create(thread, &attributes, work, context);
  pthread_attr_destroy(&attributes);
  return failure;
}

typedef struct Work {
  Invocation invocation;
  ExitStatus status;
} Work;

static void *do_work(void *context) {
  Work *work = context;
  work->status = run_command_line(&work->invocation);
  return NULL;
}

// Only huge sources need the full stack, so under a limit on address space it takes a small share.
static int start_worker(pthread_t *worker, Work *work) {
  struct rlimit space = {RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_AS, &space);
  size_t stack = FULL_STACK;
  while (stack > LEAST_STACK && stack > space.rlim_cur / 8) stack /= 2;
  int failure = start_thread(worker, stack, do_work, work);
  return failure ? start_thread(worker, LEAST_STACK, do_work, work) : 0;
}

int main(int argc, char **argv) {
  static Watch watch;
  static Arena arena = {.out_of_memory = out_of_memory};
#ifdef M_ARENA_MAX
  mallopt(M_ARENA_MAX, 1); // a thread's own heap grows by a system call for each page
#endif
  json_set_alloc_funcs(allocate_for_json, free);
  fill_standard_streams();
  handle_signals(&watch.interrupts);
  sem_init(&watch.started, 0, 0);
  // Whatever we or the programs that we run put under TMPDIR goes with this folder.
  if (make_temp_folder(&arena, &temp_folder) == 0) setenv("TMPDIR", temp_folder, 1);
  atexit(clean_up); // OpenMP or an extern kernel may exit too

  Work work = {{argc, argv, &arena, &writing}, EXIT_FAULT};
  pthread_t watcher, worker;
  int failure = start_thread(&watcher, WATCHER_STACK, watch_for_interrupt, &watch);
  if (!failure) failure = start_worker(&worker, &work);
  if (failure) {
    fprintf(stderr, "pkc: error[limit]: cannot start a thread: %s\n", strerror(failure));
    return EXIT_FAULT;
  }
  pthread_join(worker, NULL);
  // To a leak checker, a thread that is still starting at the exit has lost its memory.
  sem_wait(&watch.started);
  return (int)work.status;
}
