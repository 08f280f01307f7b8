/* Times the generated functions beside libmvec and SLEEF, and prints nanoseconds per element. */
#include <immintrin.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { COUNT = 4096, PASSES = 16, TIMINGS = 300, RIVALS = 4 };

typedef void Loop(const float *, float *, size_t);

#define PEER(loop, symbol)                                        \
    __m256 symbol(__m256);                                        \
    static void loop(const float *x, float *y, size_t n)          \
    {                                                             \
        for (size_t i = 0; i < n; i += 8)                         \
            _mm256_storeu_ps(y + i, symbol(_mm256_loadu_ps(x + i))); \
    }
#define DECLARE(name) \
    Loop fast_##name, precise_##name; \
    PEER(libmvec_##name, _ZGVdN8v_##name##f) PEER(sleef_##name, Sleef_##name##f8_u10avx2)
#define ROW(f, low, high) {#f, low, high, {fast_##f, libmvec_##f, precise_##f, sleef_##f}}

DECLARE(sin)
DECLARE(cos)
DECLARE(exp)
DECLARE(log)
DECLARE(tanh)

static const struct {
    const char *name;
    double low, high;
    Loop *loops[RIVALS];
} ROWS[] = {
    ROW(sin, -M_PI, M_PI), ROW(cos, -M_PI, M_PI), ROW(exp, -80, 80), ROW(log, -20, 20), ROW(tanh, -5, 5),
};

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * 1e9 + time.tv_nsec;
}

int main(void)
{
    static _Alignas(64) float x[COUNT], y[COUNT];
    for (size_t row = 0; row < sizeof ROWS / sizeof *ROWS; row++) {
        for (int i = 0; i < COUNT; i++) {
            double u = ROWS[row].low + (ROWS[row].high - ROWS[row].low) * drand48();
            x[i] = ROWS[row].loops[0] == fast_log ? exp2(u) : u;
        }
        double least[RIVALS] = {INFINITY, INFINITY, INFINITY, INFINITY};
        for (int timing = 0; timing < TIMINGS; timing++)
            for (int rival = 0; rival < RIVALS; rival++) {
                double start = now();
                for (int pass = 0; pass < PASSES; pass++)
                    ROWS[row].loops[rival](x, y, COUNT);
                least[rival] = fmin(least[rival], (now() - start) / (PASSES * COUNT));
            }
        printf("%s %f %f %f %f\n", ROWS[row].name, least[0], least[1], least[2], least[3]);
    }
    return 0;
}
