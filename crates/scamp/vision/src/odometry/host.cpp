// The host's part. Places are x to the right and y down; points are from the array's centre.

const int SIDE = 256, TILES = TILES_A_SIDE * TILES_A_SIDE, TILE_SIDE = SIDE / TILES_A_SIDE;
const int CROSS[5][2] = {{0, 0}, {1, 0}, {-1, 0}, {0, 1}, {0, -1}};
const int DIAGONALS[4][2] = {{1, 1}, {-1, 1}, {1, -1}, {-1, -1}};

struct Complex { double re, im; };
static Complex plus(Complex a, Complex b) { return {a.re + b.re, a.im + b.im}; }
static Complex minus(Complex a, Complex b) { return {a.re - b.re, a.im - b.im}; }
static Complex times(Complex a, Complex b) { return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re}; }
static double size(Complex a) { return sqrt(a.re * a.re + a.im * a.im); }
static double clamp_size(double value, double most) { return fmax(-most, fmin(value, most)); }

// Takes p to factor * p + shift.
struct Similarity { Complex factor, shift; };
const Similarity STILL = {{1, 0}, {0, 0}};
static Complex displacement(Similarity s, Complex p) { return plus(times(minus(s.factor, STILL.factor), p), s.shift); }
static Similarity then(Similarity a, Similarity b) { return {times(b.factor, a.factor), plus(times(b.factor, a.shift), b.shift)}; }
static Similarity inverse(Similarity s) {
    double square = s.factor.re * s.factor.re + s.factor.im * s.factor.im;
    Complex factor = {s.factor.re / square, -s.factor.im / square};
    return {factor, minus(STILL.shift, times(s.shift, factor))};
}

// The search for each tile's best shift.

struct Box { int left, top, right, bottom; };
struct Score { int8_t x, y; uint16_t readings; };
struct Tile {
    int x, y, known;
    Score scores[4 * MOST_STEPS + 9];
    Complex place, shift;
    double xx, xy, yy;  // How much an error counts in each direction.
};
static Tile tiles[TILES];

static Box box_of(int t) {
    int left = t % TILES_A_SIDE * TILE_SIDE, top = t / TILES_A_SIDE * TILE_SIDE;
    return {left, top, left + TILE_SIDE, top + TILE_SIDE};
}
static Box overlap(Box a, Box b) {
    Box both = {(int)fmax(a.left, b.left), (int)fmax(a.top, b.top), 0, 0};
    both.right = fmax(both.left, fmin(a.right, b.right));
    both.bottom = fmax(both.top, fmin(a.bottom, b.bottom));
    return both;
}
static Complex centre(Box b) { return {(b.left + b.right - SIDE) / 2.0, (b.top + b.bottom - SIDE) / 2.0}; }
static void draw(Box b) { scamp5_load_rect(DRAWN, b.top, SIDE - b.right, b.bottom - 1, SIDE - 1 - b.left); }

static void align(int t, int x, int y) {
    tiles[t].x = x, tiles[t].y = y;
    rewind_frame();
    while (x || y) {
        int across = clamp_size(x, 2), down = clamp_size(y, 2 - fabs(across));
        shift_frame(across, down);
        x -= across, y -= down;
    }
    if (TILES > 1) draw(box_of(t)), paste();
}

// The mean reading at a shift, or -1 if it is not known.
static double score_at(const Tile &tile, int x, int y) {
    for (int i = 0; i < tile.known; i++)
        if (tile.scores[i].x == x && tile.scores[i].y == y) return tile.scores[i].readings * TILES / 64.0;
    return -1;
}

static void score(int x, int y) {
    bool is_known = true;
    for (Tile &tile : tiles) is_known = is_known && score_at(tile, tile.x + x, tile.y + y) >= 0;
    if (is_known) return;
    compare(x, y);
    int sums[TILES] = {0};
    if (TILES == 1) {
        sums[0] = scamp5_global_sum_64(DIFFERENCE);
    } else {
        uint8_t means[64];
        scamp5_scan_areg_mean_8x8(DIFFERENCE, means);
        for (int at = 0; at < 64; at++) sums[(at % 8 / 2 + 1) * TILES_A_SIDE - 1 - at / 16] += means[at];
    }
    for (int t = 0; t < TILES; t++) {
        Tile &tile = tiles[t];
        if (score_at(tile, tile.x + x, tile.y + y) < 0)
            tile.scores[tile.known++] = {(int8_t)(tile.x + x), (int8_t)(tile.y + y), (uint16_t)sums[t]};
    }
}

static void start_search(Similarity predicted) {
    Box window = {1, 1, SIDE - 1, SIDE - 1};
    for (int t = 0; t < TILES; t++) {
        Complex start = displacement(predicted, centre(box_of(t)));
        int x = tiles[t].x = round(start.re), y = tiles[t].y = round(start.im);
        window = overlap(window, {MOST_STEPS - x, MOST_STEPS - y, SIDE - MOST_STEPS - x, SIDE - MOST_STEPS - y});
    }
    draw(window), frame_window();
    for (int t = 0; t < TILES; t++) {
        align(t, tiles[t].x, tiles[t].y);
        tiles[t].place = centre(overlap(box_of(t), window)), tiles[t].known = 0;
    }
}

static void search_cross() {
    score(0, 0);
    for (int down = 0; down < 2; down++)
        for (int far = 1; far <= CROSS_REACH; far = far > 0 ? -far : 1 - far) {
            for (int t = 0; t < TILES; t++) align(t, far * !down, far * down);
            score(0, 0);
        }
    for (Tile &tile : tiles) {
        tile.x = tile.y = 0;
        for (int far = 1; far <= CROSS_REACH; far = far > 0 ? -far : 1 - far) {
            if (score_at(tile, far, 0) < score_at(tile, tile.x, 0)) tile.x = far;
            if (score_at(tile, 0, far) < score_at(tile, 0, tile.y)) tile.y = far;
        }
    }
}

static void descend() {
    for (int step = 0;; step++) {
        for (int side = 0; side < 5; side++) score(CROSS[side][0], CROSS[side][1]);
        if (step == MOST_STEPS) return;
        for (int t = 0; t < TILES; t++) {
            Tile &tile = tiles[t];
            int x = tile.x, y = tile.y;
            for (int side = 1; side < 5; side++) {
                int next_x = tile.x + CROSS[side][0], next_y = tile.y + CROSS[side][1];
                if (score_at(tile, next_x, next_y) < score_at(tile, x, y)) x = next_x, y = next_y;
            }
            if (x == tile.x && y == tile.y) continue;
            if (TILES > 1) tile.known = 0;
            align(t, x, y);
        }
    }
}

// Fits a paraboloid to the squares of the scores.
static void refine(Tile &tile) {
    auto known = [&](int x, int y) { return score_at(tile, tile.x + x, tile.y + y); };
    auto at = [&](int x, int y) { return known(x, y) * known(x, y); };
    Complex slope = {(at(1, 0) - at(-1, 0)) / 2, (at(0, 1) - at(0, -1)) / 2};
    double xx = fmax(at(1, 0) + at(-1, 0) - 2 * at(0, 0), 0), yy = fmax(at(0, 1) + at(0, -1) - 2 * at(0, 0), 0);
    bool has_diagonals = fmin(fmin(known(1, 1), known(-1, -1)), fmin(known(1, -1), known(-1, 1))) >= 0;
    double twist = has_diagonals ? (at(1, 1) + at(-1, -1) - at(1, -1) - at(-1, 1)) / 4 : 0;
    double xy = clamp_size(twist, MOST_CORRELATION * sqrt(xx * yy));
    double firm_x = xx + READING_NOISE, firm_y = yy + READING_NOISE, determinant = firm_x * firm_y - xy * xy;
    tile.shift.re += clamp_size((xy * slope.im - firm_y * slope.re) / determinant, MOST_BEYOND);
    tile.shift.im += clamp_size((xy * slope.re - firm_x * slope.im) / determinant, MOST_BEYOND);
    double error = at(0, 0) + MODEL_ERROR * (xx + yy) + READING_NOISE;
    tile.xx = xx / error, tile.xy = xy / error, tile.yy = yy / error;
}

// The motion of the whole picture, from the shifts of its tiles.

static double product(const Tile &w, Complex a, Complex b) {
    return w.xx * a.re * b.re + w.xy * (a.re * b.im + a.im * b.re) + w.yy * a.im * b.im;
}
static double error_of(const Tile &tile, Similarity motion) {
    Complex error = minus(tile.shift, displacement(motion, tile.place));
    return product(tile, error, error);
}
static double most_error(const Tile &tile) { return MOST_SQUARED_ERROR * (tile.xx + tile.yy); }

// `chosen` has a bit for each tile.
static Similarity least_squares(int chosen, Similarity predicted) {
    double rows[4][5] = {{0}};
    for (int i = 0; i < 4; i++) rows[i][i] = PRIOR_WEIGHT;
    for (int t = 0; t < TILES; t++) {
        if (!(chosen >> t & 1)) continue;
        Complex outward = {tiles[t].place.re / RADIUS, tiles[t].place.im / RADIUS};
        Complex rest = minus(tiles[t].shift, displacement(predicted, tiles[t].place));
        Complex fields[5] = {{1, 0}, {0, 1}, outward, {-outward.im, outward.re}, rest};
        for (int i = 0; i < 4; i++)
            for (int j = 0; j < 5; j++) rows[i][j] += product(tiles[t], fields[i], fields[j]);
    }
    for (int at = 0; at < 4; at++) {
        for (int j = 4; j >= at; j--) rows[at][j] /= rows[at][at];
        for (int i = 0; i < 4; i++)
            for (int j = 4; j >= at && i != at; j--) rows[i][j] -= rows[i][at] * rows[at][j];
    }
    return {plus(predicted.factor, {rows[2][4] / RADIUS, rows[3][4] / RADIUS}), plus(predicted.shift, {rows[0][4], rows[1][4]})};
}

static Similarity ransac(Similarity predicted) {
    Similarity best = predicted;
    double least = 1e30;
    for (int a = 0; a < TILES; a++)
        for (int b = 0; b < a; b++) {
            Similarity motion = least_squares(1 << a | 1 << b, predicted);
            double total = 0;
            for (Tile &tile : tiles) total += fmin(error_of(tile, motion), most_error(tile));
            if (total < least) least = total, best = motion;
        }
    for (int round = 0; round < REFITS; round++) {
        int agreeing = 0;
        for (int t = 0; t < TILES; t++) agreeing |= (error_of(tiles[t], best) < most_error(tiles[t])) << t;
        best = least_squares(agreeing, best);
    }
    return best;
}

// Leaves `motion` as it is, and gives false, if there is nothing to see.
static bool measure(Similarity predicted, bool is_keyframe, Similarity &motion) {
    start_search(predicted);
    if (USES_CROSS) search_cross(); else descend();
    if (USES_KEYFRAMES && (is_keyframe || TILES > 1))
        for (int corner = 0; corner < 4; corner++) score(DIAGONALS[corner][0], DIAGONALS[corner][1]);
    bool has_texture = false;
    for (Tile &tile : tiles) {
        tile.shift = {(double)tile.x, (double)tile.y}, tile.xx = tile.yy = 1, tile.xy = 0;
        if (USES_KEYFRAMES) refine(tile);
        has_texture = has_texture || tile.xx + tile.yy > 0;
    }
    if (!has_texture) return false;
    if (TILES == 1) motion = {STILL.factor, tiles[0].shift};
    else motion = USES_RANSAC ? ransac(predicted) : least_squares(-1, predicted);
    return true;
}

static Similarity keyframe = STILL, motion = STILL, velocity = STILL;
static double turned = 0;
static bool is_first = true;

static void track() {
    capture();
    Similarity before = motion, predicted = USES_KEYFRAMES ? then(motion, velocity) : STILL;
    bool is_far = size(predicted.shift) > KEYFRAME_SHIFT || size(minus(predicted.factor, STILL.factor)) > KEYFRAME_DEFORMATION;
    bool is_keyframe = is_first || !USES_KEYFRAMES || is_far;
    if (!is_first && !measure(predicted, is_keyframe, motion)) is_keyframe = true;
    velocity = then(inverse(before), motion), is_first = false;
    turned += atan2(velocity.factor.im, velocity.factor.re);
    Similarity view = then(keyframe, motion);
    if (is_keyframe) keep(), keyframe = view, motion = STILL;
    Complex place = inverse(view).shift;
    vs_post_text("%.4f,%.4f,%.4f,%.5f\n", place.re, place.im, -turned * 180 / M_PI, size(view.factor));
}
