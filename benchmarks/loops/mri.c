/* The MRI loop in plain C, in two forms, timed beside the generated one. Prints ns per sample. */
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

enum { N = 4096, SIDE = 32, WORDS = 2 * SIDE * SIDE * SIDE, TIMINGS = 2000, FORMS = 3 };

typedef void Loop(const int32_t *, const float *, const float *, float *);
Loop planish_mri;

static float segments[8][4];

static void fit_segments(void)
{
    for (int k = 0; k < 8; k++) {
        double y[2], m[2];
        for (int end = 0; end < 2; end++) {
            double t = (k + end) / 4.0;
            y[end] = pow(1 - t * t / 4, 5);
            m[end] = -2.5 * t * pow(1 - t * t / 4, 4) / 4;
        }
        segments[k][0] = y[0];
        segments[k][1] = m[0];
        segments[k][2] = 3 * (y[1] - y[0]) - 2 * m[0] - m[1];
        segments[k][3] = 2 * (y[0] - y[1]) + m[0] + m[1];
    }
}

static inline void plain(const int32_t *d, const float *s, const float *phi, float *restrict g, int by_rows)
{
    int32_t p[3] = {16 << 16, 16 << 16, 16 << 16};
    for (int n = 0; n < N; n++) {
        int b[3];
        float w[3][4], row[8];
        for (int axis = 0; axis < 3; axis++) {
            p[axis] += d[3 * n + axis];
            b[axis] = (p[axis] >> 16) - 1;
            int f = p[axis] & 65535, taps[4] = {65536 + f, f, 65535 - f, 131071 - f};
            for (int i = 0; i < 4; i++) {
                const float *c = segments[taps[i] >> 14], u = (taps[i] & 16383) / 16384.0f;
                w[axis][i] = ((c[3] * u + c[2]) * u + c[1]) * u + c[0];
            }
        }
        float cosine = cosf(phi[n]), sine = sinf(phi[n]);
        float re = s[2 * n] * cosine - s[2 * n + 1] * sine, im = s[2 * n] * sine + s[2 * n + 1] * cosine;
        for (int i = 0; i < 8; i++)
            row[i] = w[0][i / 2] * (i % 2 ? im : re);
        for (int l = 0; l < 4; l++)
            for (int j = 0; j < 4; j++) {
                float *cells = g + 2 * (((b[2] + l) * SIDE + b[1] + j) * SIDE + b[0]), scale = w[2][l] * w[1][j];
                if (by_rows)
                    for (int i = 0; i < 8; i++)
                        cells[i] += scale * row[i];
                else
                    for (int i = 0; i < 4; i++) {
                        cells[2 * i] += scale * (w[0][i] * re);
                        cells[2 * i + 1] += scale * (w[0][i] * im);
                    }
            }
    }
}

static void by_cells(const int32_t *d, const float *s, const float *phi, float *g) { plain(d, s, phi, g, 0); }
static void by_rows(const int32_t *d, const float *s, const float *phi, float *g) { plain(d, s, phi, g, 1); }

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * 1e9 + time.tv_nsec;
}

int main(void)
{
    static int32_t d[3 * N];
    static _Alignas(64) float s[2 * N], phi[N], grids[FORMS][WORDS];
    long p[3] = {16 << 16, 16 << 16, 16 << 16};
    fit_segments();
    for (int n = 0; n < N; n++) {
        double t = (n + 1.0) / N, a = 64 * M_PI * t, b = 14 * M_PI * t;
        double direction[3] = {cos(a) * cos(b), sin(a) * cos(b), sin(b)};
        for (int axis = 0; axis < 3; axis++)
            p[axis] += d[3 * n + axis] = lround(65536 * (16 + 13 * t * direction[axis])) - p[axis];
        s[2 * n] = (n % 7 + 1) / 4.0;
        s[2 * n + 1] = (n % 5 - 2) / 4.0;
        phi[n] = (n % 201 - 100) / 32.0;
    }
    Loop *volatile loops[FORMS] = {planish_mri, by_cells, by_rows};
    double least[FORMS] = {1e9, 1e9, 1e9};
    for (int timing = 0; timing < TIMINGS; timing++)
        for (int form = 0; form < FORMS; form++) {
            memset(grids[form], 0, sizeof grids[form]);
            double start = now();
            loops[form](d, s, phi, grids[form]);
            least[form] = fmin(least[form], (now() - start) / N);
        }
    for (int word = 0; word < WORDS; word++)
        if (fabsf(grids[0][word] - grids[1][word]) > 3e-4f) {
            fprintf(stderr, "the generated loop differs from plain C at word %d\n", word);
            return 1;
        }
    printf("%f %f %f\n", least[0], least[1], least[2]);
    return 0;
}
