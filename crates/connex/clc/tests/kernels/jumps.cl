// Jumps forward and back, out of loops and switches, that differ from lane to lane.
int collatz(uint x) {
    int steps = 0;
again:
    if (x == 1) return steps;
    steps++;
halve:
    if (x & 1) {
        x = 3 * x + 1;
        goto again;
    }
    x /= 2;
    if (x % 8 == 0) goto halve;
    if (steps < 90) goto again;
    return -1;
}

kernel void run(global const short *a, global const short *b, global short *out, int n) {
    int i = get_global_id(0), total = 0;
    __attribute__((opencl_unroll_hint(2)))
    for (int row = 0; row < n / 200; row++) {
        int tries = 0;
    retry:
        switch (b[(i + row + tries) % n] & 7) {
        case 0: continue;
        case 1: if (++tries < 3) goto retry;
        case 2: total += tries; break;
        case 3: if (row > 2) goto found;
        default: total ^= row << 4;
        }
        if (total > 70) break;
        if (a[i] & 1 << tries++) goto retry;
    }
    total += 1000;
found:
    out[i] = total + 3 * collatz((a[i] & 255) + 1);
}
