/* Aligns two frames of a star field by searching for the best turn and shift.
 *
 *     planish connex sparse overlap.map -o overlap.h
 *     planish connex run align.c
 *
 * With -DDENSE it walks every output pixel instead, and prints the same. */
#include <stdint.h>
#include <stdio.h>

#ifndef STARS
#define STARS 200
#endif
#ifndef WIDTH
#define WIDTH 640
#endif
#define HEIGHT (WIDTH * 3 / 4)

typedef struct {
    const uint8_t *reference;
    long score;
} Match;

#include "overlap.h"

static uint8_t reference[HEIGHT * WIDTH], frame[HEIGHT * WIDTH], values[HEIGHT * WIDTH];
static short columns[HEIGHT * WIDTH], rows[HEIGHT * WIDTH];

/* Discs of radius 2.5 or 3, at the same places in every frame but for the turn and shift. */
static void draw(uint8_t *image, double angle, int dx, int dy)
{
    uint32_t state = 7;
    for (int star = 0; star < STARS; star++) {
        state = state * 1664525u + 1013904223u;
        int x = (int)(state >> 8) % WIDTH - WIDTH / 2, y = (int)(state >> 20) % HEIGHT - HEIGHT / 2;
        int u = (int)floor(cos(angle) * x - sin(angle) * y + 0.5) + WIDTH / 2 + dx;
        int v = (int)floor(sin(angle) * x + cos(angle) * y + 0.5) + HEIGHT / 2 + dy;
        for (int j = v - 3; j <= v + 3; j++)
            for (int i = u - 3; i <= u + 3; i++) {
                int distance = (i - u) * (i - u) + (j - v) * (j - v);
                if (i >= 0 && i < WIDTH && j >= 0 && j < HEIGHT && distance <= (star % 2 ? 9 : 6))
                    image[j * WIDTH + i] = 250 - 20 * distance;
            }
    }
}

static overlap_image compress(const uint8_t *image)
{
    overlap_image stored = {WIDTH, HEIGHT, 0, columns, rows, values};
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++)
            if (image[y * WIDTH + x]) {
                columns[stored.count] = x;
                rows[stored.count] = y;
                values[stored.count++] = image[y * WIDTH + x];
            }
    return stored;
}

int main(void)
{
    draw(reference, 0, 0, 0);
    draw(frame, 0.02, 2, -1);
    overlap_image stored = compress(frame);

    long best = -1, total = 0;
    int best_turn = 0, best_dx = 0, best_dy = 0;
    for (int turn = -3; turn <= 3; turn++)
        for (int dy = -3; dy <= 3; dy++)
            for (int dx = -3; dx <= 3; dx++) {
                Match match = {reference, 0};
#ifdef DENSE
                overlap_dense(&match, frame, WIDTH, HEIGHT, turn * 0.01, WIDTH / 2, HEIGHT / 2, dx, dy);
#else
                overlap_sparse(&match, &stored, turn * 0.01, WIDTH / 2, HEIGHT / 2, dx, dy);
#endif
                total += match.score;
                if (match.score > best) {
                    best = match.score;
                    best_turn = turn, best_dx = dx, best_dy = dy;
                }
            }
    printf("%d stored pixels; turn %.2f, shift (%d, %d); score %ld of %ld\n", stored.count,
           best_turn * 0.01, best_dx, best_dy, best, total);
    return 0;
}
