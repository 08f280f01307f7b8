// Structures, unions, pointers, private arrays and constant tables.
typedef struct { char tag; int2 pair; short list[3]; } Item;
typedef struct __attribute__((packed)) { uchar first; uint rest; } Packed;
typedef union { uint whole; uchar bytes[4]; short2 halves; } Pun;
enum { FIRST = 2, SECOND };
constant Item items[2] = {{1, (int2)(2, 3), {4, 5, 6}}, {.list = {7}, .tag = -8}};
constant char text[] = "a table of letters";
constant int *constant chosen = (constant int *)&items[0].pair;

Item made(int x) { Item it = items[x & 1]; it.list[(uint)x % 3] += x; return it; }
void swap(int *p, int *q) { int kept = *p; *p = *q; *q = kept; }
int median(int *values, int count) {
    for (int i = 1; i < count; i++)
        for (int j = i; j > 0 && values[j - 1] > values[j]; j--)
            swap(values + j, &values[j - 1]);
    return values[count / 2];
}

kernel void run(global const short *a, global const short *b, global short *out, int n) {
    int id = get_global_id(0), window[7], *next = window, x = a[id], y = b[id];
    for (global const short *p = a + min(id, n - 7), *end = p + 7; p != end;) *next++ = *p++;
    const short primes[6] = {2, 3, 5, -7, 11};
    Item flat = {1, y, 4};
    x += flat.pair.y + made(x).list[y & 1] + (flat.pair * 3)[x & 1];
    Pun pun = {x * 70001};
    pun.bytes[1] += y;
    Item it = made(y);
    swap(x < y ? &x : &y, &window[2]);
    global const short *either = x & 1 ? a : b + 1;
    uint packed = ((global const Packed *)b)[id / 3].rest + sizeof(Packed) + sizeof(Item);
    if (x % 5 == 0) goto done;
    if (y % 7 == 0) return;
    x += text[(uint)y % sizeof text] + (next - window) + chosen[1] * SECOND * primes[(uint)y % 6];
done:
    out[id] = median(window, 7) + pun.halves.y + pun.halves.x + it.tag + it.list[1] + made(x).pair.y
        + either[id / 2] + x - y + packed + ((global const uchar *)a)[id];
}
