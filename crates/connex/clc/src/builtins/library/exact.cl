/* The parts of a float, and the built-ins whose results are exact or rounded once. */

#define SIGN 0x80000000u
#define HIDDEN 0x800000u

uint magnitude(float x) { return as_uint(x) & ~SIGN; }

float negated_if(int negates, float x) { return as_float(as_uint(x) ^ (uint)negates << 31); }

/* A finite |x| is significand(x) * 2^exponent(x), with 24 bits in the first unless it is zero. */
uint significand(float x) {
    uint bits = magnitude(x);
    return (bits < HIDDEN ? bits << (clz(bits) - 8) : bits | HIDDEN) & 0xffffff;
}

int exponent(float x) {
    uint bits = magnitude(x);
    return bits < HIDDEN ? -141 - (int)clz(bits) : (int)(bits >> 23) - 150;
}

/* The float nearest to m * 2^e. */
float pack(ulong m, int e) {
    int zeros = clz(m), field = e + 64 - zeros + 125;
    ulong raised = m << zeros;
    uint kept = raised >> 33 | (raised << 31 != 0), dropped = 7 + max(-field, 0);
    uint whole = kept >> dropped, rest = kept << (32 - dropped);
    whole += (rest + (whole & 1) > SIGN) + (clamp(field, 0, 254) << 23);
    return as_float(m == 0 || dropped > 31 ? 0 : min(whole, as_uint(INFINITY)));
}

float pack_signed(long m, int e) { return negated_if(m < 0, pack(abs(m), e)); }

/* x * 2^point toward zero, modulo 2^64. */
long fixed(float x, int point) {
    int shift = exponent(x) + point;
    long size = shift < 0 ? significand(x) >> min(-shift, 31) : (long)significand(x) << shift;
    return shift > 63 ? 0 : signbit(x) ? -size : size;
}

int is_ordinary(float x) { return x != 0 && isfinite(x); }

long _to_long(float x) { return fixed(x, 0); }

float _copysign(float x, float y) { return as_float(magnitude(x) | as_uint(y) & SIGN); }

float _ldexp(float x, int n) {
    return is_ordinary(x) ? copysign(pack(significand(x), exponent(x) + clamp(n, -512, 512)), x) : x;
}

int _frexp_stored(float x) { return is_ordinary(x) ? exponent(x) + 24 : 0; }

float _frexp(float x) { return is_ordinary(x) ? copysign(as_float(significand(x) + (125 << 23)), x) : x; }

int _ilogb(float x) { return x == 0 ? FP_ILOGB0 : isfinite(x) ? exponent(x) + 23 : INT_MAX; }

float _logb(float x) { return x == 0 ? -INFINITY : isfinite(x) ? exponent(x) + 23 : fabs(x); }

float _nextafter(float x, float y) {
    uint stepped = x == 0 ? as_uint(y) & SIGN | 1 : as_uint(x) + ((x < y) == (x > 0) ? 1 : -1);
    return isunordered(x, y) ? NAN : x == y ? y : as_float(stepped);
}

/* The bits of x that stand below its point, if |x| is at least 1. */
uint fraction_mask(float x) { return (HIDDEN - 1) >> min((magnitude(x) >> 23) - 127, 31u); }

/* Adds `nudge` to the fraction and drops it. Below 1, `is_one` decides. */
float whole_part(float x, uint nudge, int is_one) {
    if (magnitude(x) < as_uint(1.0f))
        return copysign(is_one ? 1.0f : 0.0f, x);
    return as_float(as_uint(x) + nudge & ~fraction_mask(x));
}

float _trunc(float x) { return whole_part(x, 0, 0); }

float _floor(float x) { return whole_part(x, signbit(x) ? fraction_mask(x) : 0, as_uint(x) > SIGN); }

float _ceil(float x) { return -floor(-x); }

float _round(float x) { return whole_part(x, fraction_mask(x) + 1 >> 1, magnitude(x) >= as_uint(0.5f)); }

float _rint(float x) {
    uint mask = fraction_mask(x), is_odd = (as_uint(x) & mask + 1) != 0;
    return whole_part(x, mask + is_odd >> 1, magnitude(x) > as_uint(0.5f));
}

float _fract_stored(float x) { return floor(x); }

float _fract(float x) {
    return isinf(x) || x == 0 ? copysign(0.0f, x) : isnan(x) ? x : fmin(x - floor(x), 0x1.fffffep-1f);
}

float _modf_stored(float x) { return trunc(x); }

float _modf(float x) { return copysign(isinf(x) ? 0 : x - trunc(x), x); }

float _fmin(float x, float y) { return y < x || isnan(x) ? y : x; }

float _fmax(float x, float y) { return x < y || isnan(x) ? y : x; }

float _min(float x, float y) { return fmin(x, y); }

float _max(float x, float y) { return fmax(x, y); }

float _minmag(float x, float y) { return fabs(x) < fabs(y) ? x : fabs(y) < fabs(x) ? y : fmin(x, y); }

float _maxmag(float x, float y) { return fabs(x) > fabs(y) ? x : fabs(y) > fabs(x) ? y : fmax(x, y); }

float _clamp(float x, float low, float high) { return fmin(fmax(x, low), high); }

float _fdim(float x, float y) { return x <= y ? 0 : x - y; }

float _sign(float x) { return isnan(x) ? 0 : x == 0 ? x : copysign(1.0f, x); }

float _step(float edge, float x) { return x < edge ? 0.0f : 1.0f; }

float _mix(float x, float y, float a) { return x + (y - x) * a; }

float _smoothstep(float low, float high, float x) {
    float t = clamp((x - low) / (high - low), 0.0f, 1.0f);
    return t * t * (3 - 2 * t);
}

float _degrees(float x) { return x * 57.29577951308232f; }

float _radians(float x) { return x * 0.017453292519943295f; }

float _recip(float x) { return 1 / x; }

float _divide(float x, float y) { return x / y; }

float _sqrt(float x) {
    int is_odd = exponent(x) & 1;
    uint digits = significand(x) << (6 + is_odd), root = 0, rest = 0;
    for (int step = 0; step < 26; step++) {
        uint trial = root << 2 | 1;
        rest = rest << 2 | digits >> 30;
        digits <<= 2;
        root = root << 1 | (rest >= trial);
        rest -= rest >= trial ? trial : 0;
    }
    float size = pack(root << 1 | (rest != 0), (exponent(x) >> 1) - 14);
    return as_uint(x) > SIGN ? NAN : is_ordinary(x) ? size : x;
}

float _rsqrt(float x) { return 1 / sqrt(x); }

/* The power of two that brings `largest` near 1. */
float _scale_for(float largest) { return as_float(clamp(254 - (as_int(largest) >> 23), 1, 253) << 23); }

float _unscaled(float x, float scale) { return x * as_float((254 << 23) - as_int(scale)); }

float _hypot(float x, float y) { return isinf(x) || isinf(y) ? INFINITY : length((float2)(x, y)); }

/* m >> count, with the lowest bit set if a one was lost. */
long sticky(ulong m, int count) {
    count = clamp(count, 0, 63);
    return m >> count | (m >> count << count != m);
}

float _fma(float a, float b, float c) {
    int first = exponent(a) + exponent(b) - 14, second = c == 0 ? first : exponent(c) - 38;
    long product = sticky((ulong)significand(a) * significand(b) << 14, second - first);
    long addend = sticky((ulong)significand(c) << 38, first - second);
    long sum = (signbit(a) != signbit(b) ? -product : product) + (signbit(c) ? -addend : addend);
    if (!is_ordinary(a) || !is_ordinary(b))
        return a * b + c;
    return isfinite(c) ? pack_signed(sum, max(first, second)) : c;
}

/* The low bits of |x| / |y|, and the rest in steps of 2^exponent(y). |x| is at least |y|. */
uint2 long_division(float x, float y) {
    uint rest = significand(x), quotient = 0;
    for (int digits = exponent(x) - exponent(y);; digits--, rest <<= 1) {
        quotient = quotient << 1 | (rest >= significand(y));
        rest -= rest >= significand(y) ? significand(y) : 0;
        if (digits <= 0)
            return (uint2)(quotient, rest);
    }
}

float _fmod(float x, float y) {
    float rest = copysign(pack(long_division(x, y).y, exponent(y)), x);
    return !isfinite(x) || y == 0 || isnan(y) ? NAN : fabs(x) < fabs(y) ? x : rest;
}

/* The low bits of the quotient of the magnitudes, toward zero and then to the nearest. */
uint2 quotients(float x, float y) {
    uint down = fabs(x) < fabs(y) ? 0 : long_division(x, y).x;
    float rest = fabs(fmod(x, y)), other = fabs(y) - rest;
    return (uint2)(down, down + (rest > other || rest == other && down & 1));
}

float _remainder(float x, float y) {
    uint2 both = quotients(x, y);
    return both.x == both.y ? fmod(x, y) : fmod(x, y) - copysign(y, x);
}

float _remquo(float x, float y) { return remainder(x, y); }

int _remquo_stored(float x, float y) {
    int size = isnan(fmod(x, y)) ? 0 : quotients(x, y).y & 127;
    return signbit(x) != signbit(y) ? -size : size;
}
