// reduce() sums over the work-group. Here each value loses the mean of its group's positive ones.
#ifdef cl_planish_reduce
#define GROUP_SUM(x) reduce(x)
#else
#define GROUP_SUM(x) group_sum(x, terms)
int group_sum(int x, __local int *terms)
{
    int sum = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    terms[get_local_id(0)] = x;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = 0; i < get_local_size(0); i++)
        sum += terms[i];
    return sum;
}
#endif

__kernel void run(__global const short *a, __global const short *b, __global short *out, int n)
{
    __local int terms[128];
    short x = a[get_global_id(0)];
    int total = GROUP_SUM(x > 0 ? x : 0), count = GROUP_SUM(x > 0);
    out[get_global_id(0)] = x - total / max(count, 1) + GROUP_SUM(b[get_global_id(0)] * 1000);
}
