// global: 128 local: 16
// Swizzles, vector operators, shuffles and conversions.
kernel void run(global const short *a, global const short *b, global short *out, int n) {
    size_t i = get_global_id(0);
    short8 p = vload8(i, a), q = ((global const short8 *)b)[i];
    uchar16 bytes = as_uchar16(p) + (uchar)3;
    bytes.even = bytes.odd * bytes.hi - (bytes.lo >> (uchar)9);
    int3 three = (int3)(convert_int2(p.s70), 5) << (int3)(1, 33, 3);
    three.zx -= three.xy / 7;
    three.hi.x++;
    long2 wide = as_long2(q) ^ upsample(three.xy, as_uint2(p.lo));
    char4 signs = convert_char4_sat(q.hi) % (char4)(3, -5, 7, 100);
    short8 mixed = p > q || !(p & (short)4) ? shuffle(p, as_ushort8(q)) : -shuffle2(p, q, as_ushort8(p));
    mixed += as_short8(bytes) + (short8)(convert_short4(signs), as_short4(wide.x * 3 + wide.y));
    mixed.s012 ^= convert_short3(three) + vload3(i, b) + (short3)(any(p < q), all(p.xy > q.xy), vec_step(three));
    mixed = bitselect(mixed, clamp(p, (short)-99, (short)9999), as_short8(abs(q))) + mad_sat(p, q, mixed);
    vstore8(--mixed, i, out);
}
