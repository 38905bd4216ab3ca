// A library for LD_PRELOAD. It adds up the CPU time that threads spend while they hold any mutex,
// and at exit writes it to the file "locked-seconds". Part of its own cost is counted too.

#include <dlfcn.h>
#include <pthread.h>

#include <atomic>
#include <cstdint>
#include <ctime>
#include <fstream>

namespace {

std::atomic<int64_t> locked_nanos;
thread_local int held = 0;
thread_local int64_t since = 0;

int64_t ThreadNanos() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return (now.tv_sec * 1'000'000'000) + now.tv_nsec;
}

using MutexCall = int (*)(pthread_mutex_t*);

MutexCall Real(const char* name) { return reinterpret_cast<MutexCall>(dlsym(RTLD_NEXT, name)); }

int Taken(int error) {
  if (error != 0) return error;
  if (held++ == 0) since = ThreadNanos();
  return 0;
}

[[gnu::destructor]] void WriteTotal() {
  std::ofstream("locked-seconds") << static_cast<double>(locked_nanos) / 1e9;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved names.
extern "C" {

int pthread_mutex_lock(pthread_mutex_t* mutex) {
  static const MutexCall kReal = Real("pthread_mutex_lock");
  return Taken(kReal(mutex));
}

int pthread_mutex_trylock(pthread_mutex_t* mutex) {
  static const MutexCall kReal = Real("pthread_mutex_trylock");
  return Taken(kReal(mutex));
}

int pthread_mutex_unlock(pthread_mutex_t* mutex) {
  static const MutexCall kReal = Real("pthread_mutex_unlock");
  if (held == 1) locked_nanos += ThreadNanos() - since;
  if (held > 0) --held;
  return kReal(mutex);
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
