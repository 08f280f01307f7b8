// global: 32 32 local: 16 16
// Work-groups that are wider than the array, with tiles in local memory.
#define T 16
__attribute__((reqd_work_group_size(T, T, 1)))
kernel void run(global const short *a, global const short *b, global short *out, int n) {
    local short left[T][T], right[T][T];
    int x = get_local_id(0), y = get_local_id(1), width = get_global_size(0), sum = 0;
    for (int tile = 0; tile < get_num_groups(0); tile++) {
        left[y][x] = a[get_global_id(1) * width + tile * T + x] >> 4;
        right[y][x] = b[(tile * T + y) * width + get_group_id(0) * T + x] >> 4;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < T; k++)
            sum = mad24(left[y][k], right[k][x], sum);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[get_global_id(1) * width + get_global_id(0)] = sum >> 8;
}
