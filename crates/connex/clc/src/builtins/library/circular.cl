/* Circular functions. An angle is held as a fraction of a turn in 64 bits, which wraps as it should. */

#define QUARTER_TURN (1UL << 62)
#define HALF_PI_Q63 0xc90fdaa22168c235UL
/* Below this, the sine of an angle rounds to the angle. */
#define TINY 0x1p-13f

/* The bits of 1 / (2 pi), 64 at a time. */
ulong turn_word(int n) {
    return n == 0 ? 0x28be60db9391054aUL : n == 1 ? 0x7f09d5f47d4d3770UL : n == 2 ? 0x36d8a5664f10e410UL : 0;
}

/* The 64 bits of it that follow the first `skipped`. */
ulong turn_bits(int skipped) {
    return turn_word(skipped >> 6) << skipped | turn_word((skipped >> 6) + 1) >> 1 >> ~skipped;
}

ulong turns(float x) {
    ulong m = significand(x);
    return m * turn_bits(exponent(x)) + (m * (turn_bits(exponent(x) + 64) >> 32) >> 32);
}

float sine_of(ulong angle) {
    uint quarter = angle + QUARTER_TURN / 2 >> 62, is_cosine = quarter & 1, series = 0;
    long rest = angle - quarter * QUARTER_TURN;
    ulong radians_q63 = mul_hi(abs(rest) << 2, HALF_PI_Q63), first = is_cosine ? 1UL << 63 : radians_q63;
    uint z = mul_hi((uint)(radians_q63 >> 31), (uint)(radians_q63 >> 31));
    for (int n = 10; n >= 2; n -= 2)
        series = mul_hi((is_cosine ? inverse_factorials[n] : inverse_factorials[n + 1]) - series, z);
    float size = pack(first - mul_hi(first, (ulong)series << 32), -63);
    return negated_if(size != 0 && quarter >> 1 != (!is_cosine && rest < 0), size);
}

float _sin(float x) { return !isfinite(x) ? NAN : fabs(x) < TINY ? x : negated_if(signbit(x), sine_of(turns(x))); }

float _cos(float x) { return isfinite(x) ? sine_of(turns(x) + QUARTER_TURN) : NAN; }

float _tan(float x) { return sin(x) / cos(x); }

float _sincos(float x) { return sin(x); }

float _sincos_stored(float x) { return cos(x); }

float _sinpi(float x) {
    float far = negated_if(signbit(x), sine_of(fixed(fabs(x), 63)));
    return !isfinite(x) ? NAN : fabs(x) < TINY / 4 ? M_PI_F * x : far;
}

float _cospi(float x) { return isfinite(x) ? sine_of(fixed(x, 63) + QUARTER_TURN) : NAN; }

float _tanpi(float x) { return sinpi(x) / cospi(x); }

/* For u from 0 to tan(pi / 8). */
float small_arctangent(float u) {
    uint root = fixed(u, 32), z = mul_hi(root, root), series = 0;
    for (int n = 21; n >= 3; n -= 2)
        series = mul_hi((uint)(ONE_Q32 / n) - series, z);
    return pack(significand(u) * (ONE_Q32 - series), exponent(u) - 32);
}

float _atan2(float y, float x) {
    const long pi_q61 = HALF_PI_Q63 >> 1;
    int is_steep = fabs(y) > fabs(x), is_diagonal = fabs(y) == fabs(x) && y != 0;
    float slope = is_diagonal ? 1 : y == 0 ? 0 : fmin(fabs(x), fabs(y)) / fmax(fabs(x), fabs(y));
    int is_folded = slope > 0.4142f;
    float small = small_arctangent(is_folded ? (1 - slope) / (1 + slope) : slope);
    long angle = is_folded ? pi_q61 / 4 - fixed(small, 61) : fixed(small, 61);
    angle = is_steep ? pi_q61 / 2 - angle : angle;
    angle = signbit(x) ? pi_q61 - angle : angle;
    return isunordered(x, y) ? NAN : copysign(is_folded || is_steep || signbit(x) ? pack(angle, -61) : small, y);
}

float other_side(float x) { return sqrt((1 - x) * (1 + x)); }

float _atan(float x) { return atan2(x, 1.0f); }

float _asin(float x) { return atan2(x, other_side(x)); }

float _acos(float x) { return atan2(other_side(x), x); }

float _atan2pi(float y, float x) { return atan2(y, x) / M_PI_F; }

float _atanpi(float x) { return atan(x) / M_PI_F; }

float _asinpi(float x) { return asin(x) / M_PI_F; }

float _acospi(float x) { return acos(x) / M_PI_F; }
