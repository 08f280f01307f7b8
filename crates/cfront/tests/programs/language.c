#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#define STR(x) #x
#define CAT(a, b) a##b
#define MAX(a, b) ({ typeof(a) _a = (a), _b = (b); _a > _b ? _a : _b; })
#define SAY(f, ...) printf(f "\n", ##__VA_ARGS__)
#if defined(STR) && (1 << 3) == 8 && !defined NOPE
typedef struct node { int v; struct node *next; union { short h[2]; unsigned w; }; } node;
#else
#error unreachable
#endif
typedef struct { double x, y; } point;
enum colour { RED, GREEN = 5, BLUE };
static int table[][3] = {1, 2, 3, {4}, [3] = {7, 8}};
static point mid(point a, point b) { a.x = (a.x + b.x) / 2; return (point){.y = b.y, .x = a.x}; }
static int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
static int order(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }
static int count(void) { static int n = 10; return n++; }
static long trace(int n, long m[n][n]) { long s = 0; for (int i = 0; i < n; i++) s += m[i][i]; return s; }

int main(void) {
    int CAT(n, 1) = 3, v[6], (*f)(int) = fib;
    long m[n1][n1];
    for (int i = 0; i < 9; i++) m[i / 3][i % 3] = i * i;
    SAY("%ld %zu %zu %s", trace(3, m), sizeof m, sizeof table, STR(a + "b"));
    node *list = NULL;
    for (int i = 0; i < 3; i++) {
        node *n = calloc(1, sizeof *n);
        *n = (node){i, list, .w = 0x80010002u};
        list = n;
    }
    while (list) { node *next = list->next; SAY("%d %d", list->v, list->h[1]); free(list); list = next; }
    point p = {1, 2}, q = mid(p, mid(p, (point){5, 6}));
    SAY("%g %g %e %8.3f|%-5d|%05x|%c|%.2s|%%", p.x, q.x, q.y, M_PI, -3, 255, 'A', "xyz");
    for (int i = 0; i < 6; i++) v[i] = rand() % 100;
    qsort(v, 6, sizeof v[0], order);
    for (int *e = v + 5; e >= v; e--) printf("%d:%d ", (int)(e - v), *e);
    uint8_t u = 250; int8_t s = 100; unsigned big = -1;
    u += 10; s *= 2; big >>= 4;
    SAY("%d %d %u %d %d %d", u, s, big, -7 / 2, -7 % 2, -1 < big);
    for (int k = 0; k < 7; k++) switch (k) {
        case RED: continue;
        case GREEN: printf("g");
        case BLUE: printf("b"); break;
        default: if (k == 3) goto skip; printf("%d", k); skip:;
    }
    count();
    _Float16 a = 0.1, b = 3, c = a * b + a;
    c -= a;
    SAY(" %d %d %d %d %.8f %.8f", count(), f(15), MAX(table[3][1], 2), table[1][1], (double)c, sqrtf(2));
    char text[16] = "ab";
    snprintf(text + strlen(text), 4, "%d", 12345);
    do puts(text); while (0);
    SAY("%g %g %d", 1e-5, 123456789.0, (n1++, n1 && !0.5));
    return 0;
}
