// Emulated float: a scaled sum, a quotient and a square root, each rounded as IEEE 754 says.
#pragma OPENCL FP_CONTRACT OFF

__kernel void run(__global const short *a, __global const short *b, __global short *out, int n)
{
    size_t i = get_global_id(0);
    float x = a[i] * 0.001f, y = b[i];
    float mixed = 2.5f * x + y;
    uint bits = as_uint(sqrt(fabs(mixed)) / (x - 0.5f));
    out[i] = bits ^ bits >> 16;
}
