// Histograms by local and global atomics, and a copy by the whole group.
kernel void run(global const short *a, global const short *b, global short *out, int n) {
    local uint bins[16];
    local int extremes[2], tickets;
    local short staged[200];
    int me = get_local_id(0), id = get_global_id(0);
    if (me < 16) bins[me] = 0;
    if (me == 5) extremes[0] = extremes[1] = tickets = 0;
    event_t copied = async_work_group_strided_copy(staged, b + get_group_id(0), 200, 3, 0);
    wait_group_events(1, &copied);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_inc(&bins[a[id] & 15]);
    atomic_min(extremes, a[id]);
    if (b[id] & 1) atomic_max(extremes + 1, b[id]);
    int ticket = atomic_add(&tickets, 2);
    for (int seen = 0, old; (old = atomic_cmpxchg(bins + 3, seen, seen + 7)) != seen;) seen = old;
    barrier(CLK_LOCAL_MEM_FENCE);
    global int *words = (global int *)out;
    atomic_add(words + (ushort)a[id] % 300, bins[me & 15] + extremes[me & 1] + staged[me + 70]);
    if (a[id] & 2) atomic_sub(words + 401, b[id]);
    atomic_inc(words + 402);
    atomic_xor(words + 400, ticket * ticket * 977 + tickets * (id == 3));
}
