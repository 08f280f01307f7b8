// Emulated half: a blend of two signals. A device without cl_khr_fp16 rounds floats instead.
#pragma OPENCL FP_CONTRACT OFF
#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
typedef half real;
#define ROUNDED(x) (x)
#else
typedef float real;
float ROUNDED(float x)
{
    ushort bits;
    vstore_half(x, 0, (half *)&bits);
    return vload_half(0, (half *)&bits);
}
#endif

__kernel void run(__global const short *a, __global const short *b, __global short *out, int n)
{
    size_t i = get_global_id(0);
    real x = ROUNDED((real)a[i]), y = ROUNDED((real)(b[i] >> 4));
    real weight = ROUNDED((real)(i % 64) / (real)48);
    real blend = ROUNDED(ROUNDED(x * weight) + ROUNDED(y * ROUNDED((real)1 - weight)));
    vstore_half((float)blend, i, (__global half *)out);
}
