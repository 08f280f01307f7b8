/* The types and macros of the C headers other than assert.h, math.h, stdbool.h and time.h. */
typedef signed char int8_t, int_least8_t, int_fast8_t;
typedef unsigned char uint8_t, uint_least8_t, uint_fast8_t;
typedef signed short int16_t, int_least16_t;
typedef unsigned short uint16_t, uint_least16_t;
typedef signed int int32_t, int_least32_t;
typedef unsigned int uint32_t, uint_least32_t;
typedef signed long int64_t, int_least64_t, int_fast64_t;
typedef unsigned long uint64_t, uint_least64_t, uint_fast64_t;
typedef long int_fast16_t, int_fast32_t, intmax_t, intptr_t, ptrdiff_t, ssize_t, clock_t, time_t;
typedef unsigned long uint_fast16_t, uint_fast32_t, uintmax_t, uintptr_t, size_t;
typedef void FILE;
long atol(const char *), strtol(const char *, char **, int);
unsigned long strtoul(const char *, char **, int);
double atof(const char *);
int posix_memalign(void **, size_t, size_t);

#define NULL ((void *)0)
#define offsetof(type, member) ((size_t)&((type *)0)->member)
#define stdout ((FILE *)1)
#define stderr ((FILE *)2)
#define EOF (-1)
#define EXIT_SUCCESS 0
#define EXIT_FAILURE 1
#define RAND_MAX 2147483647
#define CLOCKS_PER_SEC 1000000L
#define CHAR_BIT 8
#define INT8_MAX 127
#define INT8_MIN (-INT8_MAX - 1)
#define UINT8_MAX 255
#define SCHAR_MAX 127
#define SCHAR_MIN (-SCHAR_MAX - 1)
#define CHAR_MAX 127
#define CHAR_MIN (-CHAR_MAX - 1)
#define UCHAR_MAX 255
#define INT8_C(n) n
#define UINT8_C(n) n
#define PRId8 "d"
#define PRIi8 "i"
#define PRIu8 "u"
#define PRIx8 "x"
#define PRIX8 "X"
#define INT16_MAX 32767
#define INT16_MIN (-INT16_MAX - 1)
#define UINT16_MAX 65535
#define SHRT_MAX 32767
#define SHRT_MIN (-SHRT_MAX - 1)
#define USHRT_MAX 65535
#define INT16_C(n) n
#define UINT16_C(n) n
#define PRId16 "d"
#define PRIi16 "i"
#define PRIu16 "u"
#define PRIx16 "x"
#define PRIX16 "X"
#define INT32_MAX 2147483647
#define INT32_MIN (-INT32_MAX - 1)
#define UINT32_MAX 4294967295U
#define INT_MAX 2147483647
#define INT_MIN (-INT_MAX - 1)
#define UINT_MAX 4294967295U
#define INT32_C(n) n
#define UINT32_C(n) n##U
#define PRId32 "d"
#define PRIi32 "i"
#define PRIu32 "u"
#define PRIx32 "x"
#define PRIX32 "X"
#define INT64_MAX 9223372036854775807
#define INT64_MIN (-INT64_MAX - 1)
#define UINT64_MAX 18446744073709551615U
#define LONG_MAX 9223372036854775807
#define LONG_MIN (-LONG_MAX - 1)
#define ULONG_MAX 18446744073709551615U
#define LLONG_MAX 9223372036854775807
#define LLONG_MIN (-LLONG_MAX - 1)
#define ULLONG_MAX 18446744073709551615U
#define INT64_C(n) n##L
#define UINT64_C(n) n##UL
#define PRId64 "ld"
#define PRIi64 "li"
#define PRIu64 "lu"
#define PRIx64 "lx"
#define PRIX64 "lX"
#define SIZE_MAX UINT64_MAX
#define FLT_MAX 0x1.fffffep127f
#define FLT_MIN 0x1p-126f
#define FLT_EPSILON 0x1p-23f
#define DBL_MAX 0x1.fffffffffffffp1023
#define DBL_MIN 0x1p-1022
#define DBL_EPSILON 0x1p-52
