// The operations on floats whose results are exact, on every kind of number.
#pragma OPENCL FP_CONTRACT OFF
uint mixed(uint digest, float x) { return digest * 31 + (isnan(x) ? 1 : as_uint(x)); }

kernel void run(global const short *a, global const short *b, global short *out, int n) {
    int i = get_global_id(0), whole = a[i] * b[i] >> (i & 15);
    float any = as_float(upsample(a[i], (ushort)b[i])), near = whole / 1024.0f, other = b[n - 1 - i] * 0.25f;
    float x = i & 1 ? any : near;
    float results[] = {
        x + other, x * near, other / x, fma(x, other, near), sqrt(x), floor(x), ceil(x), rint(other),
        round(other), trunc(x), fmod(near, other), remainder(near, other), fmin(x, other), copysign(near, x),
        ldexp(x, b[i] >> 8), nextafter(x, near), fdim(x, near), step(near, x), sign(x), (ulong)whole * 77777,
        convert_float_rtz(whole), convert_float_rtp(whole), convert_float_rtn((uint)whole),
        vload_half(i, (global const half *)a),
    };
    uint digest = (x < other) + 2 * (x >= near) + 4 * isnormal(x) + 8 * !x;
    for (int k = 0; k < sizeof results / sizeof *results; k++) digest = mixed(digest, results[k]);
    ushort halves[2];
    vstore_half_rtz(near, 0, (half *)halves);
    vstore_half_rtp(near, 1, (half *)halves);
    digest += convert_int_rte(other) + convert_uchar_sat(near) + convert_short_sat_rtn(near * 99) + (uint)fabs(near * 999);
    for (float left = fabs(near); left > 1.5f; left *= 0.5f) digest++;
    out[i] = digest + (digest >> 16) + halves[0] * 3 + halves[1];
}
