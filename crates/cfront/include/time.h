/* time.h and sys/time.h. */
#include <stdlib.h>
struct timespec { long tv_sec, tv_nsec; };
struct timeval { long tv_sec, tv_usec; };
int clock_gettime(int, struct timespec *), gettimeofday(struct timeval *, void *);
#define CLOCK_REALTIME 0
#define CLOCK_MONOTONIC 1
#define CLOCK_PROCESS_CPUTIME_ID 2
#define CLOCK_MONOTONIC_RAW 4
