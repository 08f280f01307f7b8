/* Exponentials and logarithms, by Taylor series in fixed point, which costs the array a tenth of
   what floats do. A name such as `q32` gives the bits after the point. */

#define ONE_Q32 (1UL << 32)
#define LN2_Q32 0xb17217f8u
#define LN2_Q63 0x58b90bfbe8e7bcd6L
#define LOG10_2_Q63 0x268826a13ef3fde6L
#define LOG2_E_Q62 0x5c551d94ae0bf85eL
#define LOG2_10_Q61 0x6a4d3c25e68dc57fL

/* 1 / n!, from n = 2. */
__constant uint inverse_factorials[] = {
    0, 0, ONE_Q32 / 2, ONE_Q32 / 6, ONE_Q32 / 24, ONE_Q32 / 120, ONE_Q32 / 720, ONE_Q32 / 5040,
    ONE_Q32 / 40320, ONE_Q32 / 362880, ONE_Q32 / 3628800, ONE_Q32 / 39916800,
};

float power_of_two(long t_q32) {
    uint z = mul_hi((uint)t_q32, LN2_Q32), series = 0;
    for (int n = 10; n >= 2; n--)
        series = inverse_factorials[n] + mul_hi(series, z);
    return pack(ONE_Q32 + z + mul_hi(mul_hi(z, z), series), (int)(t_q32 >> 32) - 32);
}

/* x with a magnitude that no exponential survives, but that fixed point holds. */
float bounded(float x) { return magnitude(x) > as_uint(200.0f) ? copysign(200.0f, x) : x; }

long times_log2_e(float x) { return mul_hi(fixed(bounded(x), 34), LOG2_E_Q62); }

float _exp2(float x) { return isnan(x) ? x : power_of_two(fixed(bounded(x), 32)); }

float _exp(float x) { return isnan(x) ? x : power_of_two(times_log2_e(x)); }

float _exp10(float x) { return isnan(x) ? x : power_of_two(mul_hi(fixed(bounded(x), 35), LOG2_10_Q61)); }

float _expm1(float x) {
    int z_q32 = fixed(x, 32), series_q31 = 0;
    for (int n = 10; n >= 2; n--)
        series_q31 = mul_hi(series_q31 + (int)(inverse_factorials[n] >> 1), z_q32);
    float small = copysign(pack(significand(x) * ((1L << 31) + series_q31), exponent(x) - 31), x);
    return fabs(x) < 0.5f ? small : exp(x) - 1;
}

/* Of |x|, by the series of atanh((m - 1) / (m + 1)) for an m near 1. */
long log2_q55(float x) {
    uint m = significand(x), is_high = m > 0xb504f3, one = HIDDEN << is_high;
    ulong s_q63 = abs_diff(m, one) * ((1UL << 63) / (m + one));
    uint z = mul_hi((uint)(s_q63 >> 31), (uint)(s_q63 >> 31)), series = 0;
    for (int n = 13; n >= 3; n -= 2)
        series = mul_hi(series + (uint)(ONE_Q32 / n), z);
    long size = mul_hi(s_q63 + mul_hi(s_q63, (ulong)series << 32), (ulong)LOG2_E_Q62) >> 5;
    return ((long)(exponent(x) + 23 + (int)is_high) << 55) + (m < one ? -size : size);
}

float logarithm(float x, float ordinary) {
    return x == 0 ? -INFINITY : signbit(x) ? NAN : isfinite(x) ? ordinary : x;
}

float _log2(float x) { return logarithm(x, pack_signed(log2_q55(x), -55)); }

float _log(float x) { return logarithm(x, pack_signed(mul_hi(log2_q55(x), LN2_Q63), -54)); }

float _log10(float x) { return logarithm(x, pack_signed(mul_hi(log2_q55(x), LOG10_2_Q63), -54)); }

float _log1p(float x) {
    float sum = 1 + x, lost = (x - (sum - 1)) / sum;
    return sum == 1 ? x : log(sum) + (is_ordinary(sum) ? lost : 0);
}

/* |x|^y. */
float power_of_size(float x, float y) {
    long l = log2_q55(x);
    int zeros = clz(abs(l)), shift = zeros - exponent(y) - 1;
    long size = shift < 22 ? 1L << 42 : mul_hi(abs(l) << zeros, (ulong)significand(y) << 40) >> min(shift, 63);
    if (y == 0 || fabs(x) == 1)
        return 1;
    if (isunordered(x, y))
        return NAN;
    if (!is_ordinary(x) || isinf(y))
        return (fabs(x) > 1) == (y > 0) ? INFINITY : 0;
    return power_of_two((l < 0) != signbit(y) ? -size : size);
}

float _pow(float x, float y) {
    int is_whole = trunc(y) == y, is_odd = is_whole && isfinite(y) && fixed(y, 0) & 1;
    return x < 0 && isfinite(x) && !is_whole ? NAN : negated_if(is_odd && signbit(x), power_of_size(x, y));
}

float _powr(float x, float y) {
    int is_open = x < 0 || isunordered(x, y) || y == 0 && !is_ordinary(x) || x == 1 && isinf(y);
    return is_open ? NAN : power_of_size(x, y);
}

float _pown(float x, int n) { return negated_if(n & signbit(x), power_of_size(x, n)); }

float _rootn(float x, int n) {
    float size = is_ordinary(x) ? power_of_two((log2_q55(x) >> 23) / n) : (x == 0) == (n > 0) ? 0 : INFINITY;
    return n == 0 || isnan(x) || x < 0 && n % 2 == 0 ? NAN : negated_if(n & signbit(x), size);
}

float _cbrt(float x) { return rootn(x, 3); }

/* e^|x| / 2, which is finite a little longer than e^|x|. */
float half_growth(float x) { return isnan(x) ? x : power_of_two(times_log2_e(fabs(x)) - ONE_Q32); }

float _cosh(float x) { return half_growth(x) + 0.25f / half_growth(x); }

float _sinh(float x) {
    float t = expm1(fabs(x));
    return copysign(fabs(x) < 16 ? 0.5f * (t + t / (t + 1)) : half_growth(x), x);
}

float _tanh(float x) {
    float t = expm1(2 * fabs(x));
    return copysign(fabs(x) > 16 ? 1 : t / (t + 2), x);
}

/* From here on, 1 is lost beside a square. */
#define LARGE 4096.0f

float _asinh(float x) {
    float a = fabs(x), more = a + a * a / (1 + sqrt(1 + a * a));
    return copysign(log1p(a > LARGE ? a - 1 : more) + (a > LARGE ? M_LN2_F : 0), x);
}

float _acosh(float x) {
    float t = x - 1, more = t + sqrt(t * (x + 1));
    return x < 1 ? NAN : log1p(x > LARGE ? t : more) + (x > LARGE ? M_LN2_F : 0);
}

float _atanh(float x) { return copysign(0.5f * log1p(2 * fabs(x) / (1 - fabs(x))), x); }

float erf_near_zero(float x) {
    uint root = fixed(fabs(x), 32), z = mul_hi(root, root), series = 0;
    for (int n = 7; n >= 2; n--)
        series = inverse_factorials[n] / (2 * n + 1) - mul_hi(series, z);
    series = mul_hi((uint)(ONE_Q32 / 3) - mul_hi(series, z), z);
    return x * pack(mul_hi(ONE_Q32 - series, (ulong)fixed(M_2_SQRTPI_F, 63)), -31);
}

/* For |x| from a half, by the trapezoidal rule on its integral, less the pole's share. */
float erfc_of_size(float x) {
    const float step = 0.6875f;
    float a = fmin(fabs(x), 11.0f), sum = 0;
    for (int k = 6; k > 0; k--)
        sum += exp(-step * step * k * k) / (step * step * k * k + a * a);
    long square_q54 = fixed(a, 27) * fixed(a, 27);
    float bell = power_of_two(-(mul_hi(square_q54, LOG2_E_Q62) >> 20));
    float pole = a < M_PI_F / step ? 2 / (exp(2 * M_PI_F / step * a) - 1) : 0;
    return isnan(x) ? x : 2 * step / M_PI_F * (a * sum + 0.5f / a) * bell - pole;
}

float _erf(float x) { return fabs(x) < 0.5f ? erf_near_zero(x) : copysign(1 - erfc_of_size(x), x); }

float _erfc(float x) {
    return fabs(x) < 0.5f ? 1 - erf_near_zero(x) : x < 0 ? 2 - erfc_of_size(x) : erfc_of_size(x);
}
