// The sum of squared differences of every pair of a row of a and a row of b, as in the thesis that
// introduced reduce(). One work-group of 128 runs it, and the sums go to the host program.
__kernel void pairs(__global const short *a, int n, __global const short *b, int m)
{
    short id = get_global_id(0);
    for (short i = 0; i < n; i++)
        for (short j = 0; j < m; j++) {
            short z = a[id + i * 128] - b[id + j * 128];
            z = z * z;
            reduce(z);
        }
}
