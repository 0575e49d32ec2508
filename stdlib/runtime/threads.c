// Threads come from OpenMP, so that kernels share one pool with the program around them.
#include "threads.h"

#include "cpu.h"

// Making and joining threads takes about a tenth of this.
enum { CYCLES_WORTH_NEW_THREADS = 2000000 };

// The pool grows to this for the cores of a mesh, so that later calls allocate nothing.
enum { MOST_THREADS_WORTH_KEEPING = 16 };

int pk_default_threads(void) {
  const char *setting = getenv("PK_THREADS");
  if (setting) {
    char *end;
    long threads = strtol(setting, &end, 10);
    if (threads > 0 && !*end) return (int)pk_min(threads, PK_MAX_THREADS);
  }
  // Asked once: it is a system call, and a workspace that was measured must stay large enough.
  static atomic_int cpus;
  if (!cpus) cpus = (int)pk_min(omp_get_num_procs(), PK_MAX_THREADS);
  return cpus;
}

// Linux marks a process that has not called exec since its fork, in the ninth field of this file.
static bool is_marked_as_forked(void) {
  const long forked_without_exec = 0x40;
  char status[256] = {0};
  int file = open("/proc/self/stat", O_RDONLY | O_CLOEXEC);
  if (file < 0) return false;
  long length = read(file, status, sizeof status - 1);
  close(file);
  const char *field = length > 0 ? strrchr(status, ')') : NULL;
  for (int i = 2; field && i < 9; i++) field = strchr(field + 1, ' ');
  return field && (strtol(field, NULL, 10) & forked_without_exec);
}

// After a fork, libgomp waits for ever for the threads of the parent's pool. Anyone may have used
// that pool, even before this code was loaded, so a handler for the fork would not be enough.
static bool pool_is_usable(void) {
  static atomic_int verdict; // the process that was last looked at; negated if it is a fork
  int process = getpid(), known = verdict;
  if (known == process || known == -process) return known > 0;
  bool is_fork = known != 0 || is_marked_as_forked();
  verdict = is_fork ? -process : process;
  return !is_fork;
}

typedef struct Team {
  PkTask task;
  void *argument;
  int64_t needed; // with fewer threads than this, none runs
  bool ran;
} Team;

static void run_member(const Team *team, int64_t member) {
  uint64_t mode = pk_use_default_float_mode();
  team->task(team->argument, member);
  pk_restore_float_mode(mode);
}

static void run_in_pool(void *team) { run_member(team, omp_get_thread_num()); }

static void run_in_pool_if_all_came(void *argument) {
  Team *team = argument;
  int member = omp_get_thread_num();
  if (omp_get_num_threads() < team->needed || member >= team->needed) return;
  if (member == 0) team->ran = true;
  run_member(team, member);
}

typedef struct Gate {
  const Team *team;
  pthread_mutex_t closed; // held while threads are being made
  int64_t next_member;
} Gate;

static void *run_after_gate(void *argument) {
  Gate *gate = argument;
  pthread_mutex_lock(&gate->closed);
  int64_t member = gate->next_member++;
  pthread_mutex_unlock(&gate->closed);
  if (gate->team->ran) run_member(gate->team, member);
  return NULL;
}

// Gives how many there were, the caller included.
static int64_t run_on_new_threads(Team *team, int64_t count) {
  Gate gate = {.team = team, .next_member = 1};
  pthread_t threads[count];
  int64_t made = 1;
  pthread_mutex_lock(&gate.closed);
  while (made < count && pthread_create(&threads[made], NULL, run_after_gate, &gate) == 0) made++;
  team->ran = made >= team->needed;
  pthread_mutex_unlock(&gate.closed);
  if (team->ran) run_member(team, 0);
  for (int64_t i = 1; i < made; i++) pthread_join(threads[i], NULL);
  return made;
}

// libgomp ends the process when it cannot make a thread. So before it is asked for more than ever
// before, that many are made here. Gives how many to ask for.
static int64_t safe_pool_size(int64_t wanted) {
  static _Atomic int64_t proven;
  static atomic_bool is_at_limit;
  if (wanted > proven && !is_at_limit) {
    int64_t made = run_on_new_threads(&(Team){.needed = INT64_MAX}, wanted);
    // Its threads would crash if it went with this code, at a `dlclose`.
    dlopen("libgomp.so.1", RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
    is_at_limit = made < wanted;
    // Near the limit, half is left for the rest of the program.
    proven = pk_max(proven, made < wanted ? (made + 1) / 2 : made);
  }
  return pk_min(wanted, pk_max(proven, 1));
}

void pk_run_team(int64_t count, int64_t cycles, PkTask task, void *argument) {
  Team team = {.task = task, .argument = argument, .needed = 1};
  if (pool_is_usable())
    GOMP_parallel(run_in_pool, &team, (unsigned)safe_pool_size(count), 0);
  else
    run_on_new_threads(&team, cycles < CYCLES_WORTH_NEW_THREADS ? 1 : count);
}

bool pk_run_together(int64_t count, int64_t pool, PkTask task, void *argument) {
  Team team = {.task = task, .argument = argument, .needed = count};
  if (pool && count <= MOST_THREADS_WORTH_KEEPING) pool = pk_max(pool, count);
  if (count > 1 && count <= pool && pool_is_usable())
    GOMP_parallel(run_in_pool_if_all_came, &team, (unsigned)safe_pool_size(pool), 0);
  if (!team.ran) run_on_new_threads(&team, count);
  return team.ran;
}
