/* Finds the edges of a test card: a blur with clamped borders, a median, Sobel's operator and a
 * count. Try `planish connex cc edges.c --emit report`. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#ifndef N
#define N 200
#endif

typedef struct {
    int width, height;
    uint8_t *pixels;
} Image;

static Image new_image(int width, int height)
{
    Image image = {width, height, calloc(width, height)};
    return image;
}

static int clamp(int value, int low, int high)
{
    return value < low ? low : value > high ? high : value;
}

static void blur(const Image *in, Image *out)
{
    for (int y = 0; y < in->height; y++)
        for (int x = 0; x < in->width; x++) {
            int sum = 0;
            for (int dx = -2; dx <= 2; dx++)
                sum += in->pixels[y * in->width + clamp(x + dx, 0, in->width - 1)];
            out->pixels[y * out->width + x] = sum / 5;
        }
}

static void median(int w, int h, uint8_t in[h][w], uint8_t out[h][w])
{
    for (int y = 1; y < h - 1; y++)
        for (int x = 1; x < w - 1; x++) {
            uint8_t window[9];
            for (int k = 0; k < 9; k++)
                window[k] = in[y + k / 3 - 1][x + k % 3 - 1];
            for (int a = 0; a < 5; a++)
                for (int b = a + 1; b < 9; b++)
                    if (window[b] < window[a]) {
                        uint8_t held = window[a];
                        window[a] = window[b];
                        window[b] = held;
                    }
            out[y][x] = window[4];
        }
}

static int count_edges(int w, int h, uint8_t in[h][w], int threshold)
{
    static const int sobel[3][3] = {{-1, 0, 1}, {-2, 0, 2}, {-1, 0, 1}};
    int edges = 0;
    for (int y = 1; y < h - 1; y++)
        for (int x = 1; x < w - 1; x++) {
            short gx = 0, gy = 0;
            for (int i = 0; i < 3; i++)
                for (int j = 0; j < 3; j++) {
                    gx += sobel[i][j] * in[y + i - 1][x + j - 1];
                    gy += sobel[j][i] * in[y + i - 1][x + j - 1];
                }
            if (abs(gx) + abs(gy) > threshold)
                edges++;
        }
    return edges;
}

int main(void)
{
    Image card = new_image(N, N / 2), soft = new_image(N, N / 2), clean = new_image(N, N / 2);
    uint32_t noise = 1;
    for (int i = 0; i < N * (N / 2); i++) {
        noise = noise * 1664525u + 1013904223u;
        card.pixels[i] = (i % N / 16 + i / N / 16) % 2 * 180 + (noise >> 26);
    }
    blur(&card, &soft);
    median(N, N / 2, (void *)soft.pixels, (void *)clean.pixels);
    printf("%d edge pixels\n", count_edges(N, N / 2, (void *)clean.pixels, 200));
    return 0;
}
