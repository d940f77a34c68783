// Says what each lock guards, in the terms that Clang's -Wthread-safety checks.
#pragma once

#ifdef __clang__
#define GORT_THREAD_SAFETY(...) __attribute__((__VA_ARGS__))
#else
#define GORT_THREAD_SAFETY(...)
#endif

#define GORT_GUARDED_BY(lock) GORT_THREAD_SAFETY(guarded_by(lock))
#define GORT_REQUIRES(lock) GORT_THREAD_SAFETY(requires_capability(lock))
