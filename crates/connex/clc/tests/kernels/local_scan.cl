// global: 1024 local: 32
// Several groups side by side: a scan in lanes, then a bitonic sort through memory.
kernel void run(global const short *a, global const short *b, global short *out, int n) {
    local int scan[32];
    local short keys[32];
    uint me = get_local_id(0), id = get_global_id(0);
    scan[me] = a[id];
    keys[me] = b[id];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint step = 1; step < get_local_size(0); step *= 2) {
        int before = me >= step ? scan[me - step] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        scan[me] += before;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (int round = 0; round < n / 300; round++) {
        int next = me < 31 ? scan[me + 1] : round;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (next & 1) scan[me] ^= next;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (uint k = 2; k <= 32; k <<= 1)
        for (uint j = k >> 1; j; j >>= 1) {
            uint other = me ^ j;
            if (other > me && (keys[me] > keys[other]) == !(me & k)) {
                short kept = keys[me];
                keys[me] = keys[other];
                keys[other] = kept;
            }
            barrier(CLK_LOCAL_MEM_FENCE);
        }
    out[id] = scan[me] + keys[31 - me];
}
