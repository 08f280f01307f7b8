/* A tour of loops: scans, searches, pointers that may overlap, and loops that must stay on the
 * host. Try `planish connex cc idioms.c --emit report`. */
#include <stdio.h>
#include <stdlib.h>

#define N 500

typedef struct { short x, y; } Point;

short a[N], b[N], c[N];
int running[N], histogram[16];
Point points[N];
float levels[N];

static void add(short *out, const short *p, const short *q, int n)
{
    while (n--)
        *out++ = *p++ + *q++;
}

static Point turned(Point p)
{
    Point q = {-p.y, p.x};
    return q;
}

static int gcd(int u, int v)
{
    while (v != 0) {
        int rest = u % v;
        u = v;
        v = rest;
    }
    return u;
}

static short **new_matrix(int n)
{
    short **rows = malloc(n * sizeof *rows);
    for (int i = 0; i < n; i++) {
        rows[i] = malloc(n * sizeof **rows);
        for (int j = 0; j < n; j++)
            rows[i][j] = a[i + j];
    }
    return rows;
}

static void multiply(short **out, short **left, short **right, int n)
{
    for (int i = 0; i < n; i++)
        for (int k = 0; k < n; k++)
            for (int j = 0; j < n; j++)
                out[i][j] += left[i][k] * right[k][j];
}

int main(void)
{
    int i, best = 0, at = 0;
    long long energy = 0;

    for (i = 0; i < N; i++) {
        a[i] = (i * 7919 + 13) % 1999 - 900;
        b[i] = i * i >> 3;
    }
    add(c, a, b, N);
    add(c, c, b, N);         /* In place: still vectorised. */
    add(c + 1, c, b, N - 1); /* A recurrence through the pointers: found on entry. */

    running[0] = a[0];
    for (i = 1; i < N; i++)
        running[i] = running[i - 1] + a[i];
    for (i = 0; i < N; i++)
        if (running[i] > best) {
            best = running[i];
            at = i;
        }
    for (size_t k = 0; k < N; k++)
        energy += (long long)c[k] * c[k];
    for (i = 0; i < N; i++) {
        Point p = {a[i], gcd(abs(a[i]), b[i] & 255)};
        points[i] = turned(p);
    }
    for (i = 0; i < N; i++)
        levels[i] = points[i].x * 0.37f + points[i].y;
    for (i = 0; i < N / 2; i++) {
        short held = b[i];
        b[i] = b[N - 1 - i];
        b[N - 1 - i] = held;
    }
    short **m = new_matrix(40), **product = new_matrix(40);
    multiply(product, m, m, 40);

    for (i = 0; i < N; i++)
        histogram[a[i] & 15]++;
    for (i = 1; i < N; i++)
        b[i] = b[i - 1] * 3 + a[i];
    for (i = 2; i < N; i++)
        a[i] = a[i - 2] ^ b[i];
    for (i = 0; a[i] != a[N / 2]; i++)
        ;

    printf("%d at %d, energy %lld, level %f\n", best, at, energy, levels[N - 1]);
    printf("%d %d %d %d\n", product[39][7], histogram[3], a[N - 1], i);
    return 0;
}
