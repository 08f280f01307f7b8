/* The functions that need no header. Parameters have no names, so that no macro can change them. */
double sqrt(double), cbrt(double), fabs(double), floor(double), ceil(double), round(double),
    trunc(double), rint(double), nearbyint(double), sin(double), cos(double), tan(double),
    asin(double), acos(double), atan(double), sinh(double), cosh(double), tanh(double), exp(double),
    exp2(double), expm1(double), log(double), log2(double), log10(double), log1p(double),
    pow(double, double), atan2(double, double), hypot(double, double), fmod(double, double),
    fmin(double, double), fmax(double, double), copysign(double, double), ldexp(double, int);
float sqrtf(float), cbrtf(float), fabsf(float), floorf(float), ceilf(float), roundf(float),
    truncf(float), rintf(float), nearbyintf(float), sinf(float), cosf(float), tanf(float),
    asinf(float), acosf(float), atanf(float), sinhf(float), coshf(float), tanhf(float), expf(float),
    exp2f(float), expm1f(float), logf(float), log2f(float), log10f(float), log1pf(float),
    powf(float, float), atan2f(float, float), hypotf(float, float), fmodf(float, float),
    fminf(float, float), fmaxf(float, float), copysignf(float, float), ldexpf(float, int);
long lround(double), lroundf(float), llround(double), lrint(double), lrintf(float);
int isnan(double), isinf(double), isfinite(double), signbit(double);
int abs(int), __builtin_abs(int);
long labs(long), llabs(long), __builtin_expect(long, long);
int __builtin_popcount(unsigned), __builtin_parity(unsigned), __builtin_clz(unsigned),
    __builtin_ctz(unsigned), __builtin_popcountl(unsigned long), __builtin_clzl(unsigned long),
    __builtin_ctzl(unsigned long), __builtin_popcountll(unsigned long),
    __builtin_clzll(unsigned long), __builtin_ctzll(unsigned long);
unsigned short __builtin_bswap16(unsigned short);
unsigned __builtin_bswap32(unsigned);

void *malloc(unsigned long), *calloc(unsigned long, unsigned long), *realloc(void *, unsigned long),
    *aligned_alloc(unsigned long, unsigned long), free(void *);
void *memset(void *, int, unsigned long), *memcpy(void *, const void *, unsigned long),
    *memmove(void *, const void *, unsigned long);
int memcmp(const void *, const void *, unsigned long), strcmp(const char *, const char *),
    strncmp(const char *, const char *, unsigned long), atoi(const char *);
unsigned long strlen(const char *);
char *strcpy(char *, const char *), *strncpy(char *, const char *, unsigned long),
    *strcat(char *, const char *), *strchr(const char *, int);
int isdigit(int), isalpha(int), isalnum(int), isspace(int), isupper(int), islower(int),
    toupper(int), tolower(int);

int printf(const char *, ...), fprintf(void *, const char *, ...),
    sprintf(char *, const char *, ...), snprintf(char *, unsigned long, const char *, ...),
    puts(const char *), fputs(const char *, void *), putchar(int), fputc(int, void *),
    fflush(void *), rand(void);
long clock(void), time(long *);
void srand(unsigned), exit(int), abort(void), __builtin_fail(const char *),
    qsort(void *, unsigned long, unsigned long, int (*)(const void *, const void *));

#define __STDC__ 1
#ifdef __cplusplus
inline long abs(long n) { return labs(n); }
inline float abs(float x) { return fabsf(x); }
inline double abs(double x) { return fabs(x); }
namespace std {}
#else
#define __STDC_VERSION__ 201710L
#endif
