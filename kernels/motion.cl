// Hierarchical block matching with a sub-pixel fit.
//
//   vector(p) = the v with the least sum of (in(q) - history(q + v))^2 over the window of q around p
//
// The search runs on a thumbnail of a quarter the size, and then on the picture against its history. A window
// starts from the best of some predictions, by the sum of squared differences, and moves to the best of
// the eight places around it, in shrinking steps. A quadratic through the last nine sums gives the fraction.

#include "history.cl"

#define HALO (WINDOW / 2)
#define STRIDE PITCH(HALO)
#define CENTRE 4
#define UNTRIED INT_MAX
#define DAMPING 0.1f     // of the fit, which keeps noise from moving a flat window
#define STANDSTILL 1.05f // no motion wins if it matches within this factor

// The area of this kernel includes the margins.
kernel void thumbnail(SOURCE(in), int2 size, global short* thumb)
{
    int2 small = (size + THUMB_SCALE - 1) / THUMB_SCALE;
    Tile t = this_tile((int2)(small.x + 2 * HISTORY_MARGIN, small.y));
    Tile full = {(t.x - HISTORY_MARGIN) * THUMB_SCALE, t.y * THUMB_SCALE, 0, 0, size.x, size.y};
    FOR_VECTORS (x, y, t, 0) {
        vshort sums[4] = {splat(0), splat(0), splat(0), splat(0)}, row[4];
        UNROLL_ON_GPU(4)
        for (int i = 0; i < THUMB_SCALE; ++i) {
            read_four(source(in), full, THUMB_SCALE * x, THUMB_SCALE * y + i, row);
            UNROLL
            for (int k = 0; k < 4; ++k)
                sums[k] += row[k];
        }
        vshort sum = add_pairs(add_pairs(sums[0], sums[1]), add_pairs(sums[2], sums[3]));
        if (t.x + x < t.width)
            STORE(global, short, thumb + (t.y + y) * HISTORY_PITCH(small.x) + t.x + x,
                  CONVERT(short, sum << (HISTORY_BITS - 4)));
    }
}

// One strip of the window whose first sample is at `now`, against the one at `from`.
INLINE int match(local const short* now, History before, int2 from, int strip)
{
    int x = CLAMP(from.x, -WINDOW, before.width) + strip * LANES;
    now += strip * LANES;
    Squares sum = (Squares)0;
    if (from.y >= 0 && from.y + WINDOW <= before.height) {
        global const short* p = before.data + from.y * before.pitch + x;
        UNROLL
        for (int y = 0; y < WINDOW; ++y)
            sum = add_squares(sum, (get(now + y * STRIDE) - read_history(p + y * before.pitch)) >> 4);
    } else {
        for (int y = 0; y < WINDOW; ++y)
            sum = add_squares(
                sum, (get(now + y * STRIDE) - read_history(history_row(before, from.y + y) + x)) >> 4);
    }
    return total(sum);
}

// Ties, and with a `margin` near ties, go to `favourite`.
INLINE int best_place(local const WindowSearch* s, int favourite, int margin)
{
    int best = favourite, least = s->cost[favourite] - (margin ? s->cost[favourite] / 16 : 0);
    for (int i = 0; i < PLACES; ++i)
        if (s->cost[i] < least) {
            least = s->cost[i];
            best = i;
        }
    return best;
}

INLINE void predict(local WindowSearch* s, Vectors last, Vectors coarse, int2 point, int spacing,
                    int is_thumb)
{
    s->place[0] = (int2)0;
    s->place[1] = whole(vector_at(last, point.x, point.y), SUBPEL_BITS);
    int2 parent = point * spacing / (THUMB_SCALE * THUMB_SPACING);
    for (int i = 0; i < 4; ++i) {
        int2 corner = (int2)(i % 2, i / 2),
             beside = point + (int2)(corner.x - corner.y, corner.x + corner.y - 1);
        s->place[2 + i] =
            is_thumb ? whole(vector_at(last, beside.x, beside.y), SUBPEL_BITS)
                     : whole(vector_at(coarse, parent.x + corner.x, parent.y + corner.y), SUBPEL_BITS - 2);
    }
    for (int i = 0; i < PLACES; ++i) {
        int skip = i >= 6;
        for (int k = 0; k < i && !skip; ++k)
            skip = s->place[k].x == s->place[i].x && s->place[k].y == s->place[i].y;
        s->cost[i] = skip ? UNTRIED : -1;
    }
}

INLINE void surround(local WindowSearch* s, int best, int step)
{
    int2 centre = s->place[best];
    int cost = s->cost[best];
    for (int i = 0; i < PLACES; ++i) {
        s->place[i] = centre + step * (int2)(i % 3 - 1, i / 3 - 1);
        s->cost[i] = i == CENTRE ? cost : -1;
    }
}

// One Newton step from the centre of the nine places.
INLINE int2 fit(local const WindowSearch* s)
{
    local const int* c = s->cost;
    float centre = c[CENTRE], damping = DAMPING * centre + 1;
    float gx = (c[5] - c[3]) / 2.0f, gy = (c[7] - c[1]) / 2.0f;
    float xx = MAX((float)c[5] + c[3] - 2 * centre, 0.0f) + damping,
          yy = MAX((float)c[7] + c[1] - 2 * centre, 0.0f) + damping;
    float most = 0.9f * native_sqrt(xx * yy),
          xy = CLAMP(((float)(c[8] - c[6]) - (c[2] - c[0])) / 4, -most, most);
    float determinant = xx * yy - xy * xy;
    float dx = CLAMP((xy * gy - yy * gx) / determinant, -1.0f, 1.0f),
          dy = CLAMP((xy * gx - xx * gy) / determinant, -1.0f, 1.0f);
    if (s->standstill <= STANDSTILL * (centre + (gx * dx + gy * dy) / 2))
        return (int2)0;
    int2 vector = s->place[CENTRE] * 16 + (int2)((int)(dx * 16 + 16.5f), (int)(dy * 16 + 16.5f)) - 16;
    return (int2)(CLAMP(vector.x, -4096, 4096), CLAMP(vector.y, -4096, 4096));
}

// On the thumbnail, `thumb` is the picture and `coarse` is unused; otherwise `in` is.
kernel void search(SOURCE(in), global const short* thumb, global const short* history, int2 size,
                   int is_thumb, int spacing, global const short2* coarse_vectors,
                   global const short2* last_vectors, global short2* vectors)
{
    MOTION_ARRAYS;
    local short* now = ORIGIN(tile, HALO);

    History before = history_of(history, size, 1);
    Vectors last = vectors_of(last_vectors, size, spacing);
    Vectors coarse = vectors_of(coarse_vectors, (size + THUMB_SCALE - 1) / THUMB_SCALE, THUMB_SPACING);
    Tile t = this_tile(size);
    t.cols = TILE_W;
    t.rows = TILE_H - spacing;
    if (is_thumb) {
        History own = history_of(thumb, size, 1);
        FOR_VECTORS (x, y, t, HALO)
            put(now + y * STRIDE + x, read_history(history_row(own, t.y + y) + MIN(t.x + x, size.x)));
    } else {
        load_tile(now, source(in), t, HALO, HISTORY_BITS);
    }

    int2 first = (int2)(t.x, t.y) / spacing;
    int cols = MIN(TILE_W / spacing, last.cols - first.x);
    int windows = cols * MIN(TILE_H / spacing, last.rows - first.y);
#define POINT(w) ((int2)((w) % cols, (w) / cols))
    FOR_ITEMS (w, windows)
        predict(searches + w, last, coarse, first + POINT(w), spacing, is_thumb);
    sync();

    // Round 0 tries the predictions. The steps that follow are 6 and 2 on the thumbnail, and then 1, twice.
    for (int step = is_thumb ? 6 : 1, round = 0, rounds = is_thumb ? 5 : 3; round < rounds; ++round) {
#if SOLO
        FOR_ITEMS (w, windows) {
            int2 corner = POINT(w) * spacing - HALO;
            for (int i = 0; i < PLACES; ++i)
                if (searches[w].cost[i] < 0)
                    searches[w].cost[i] = match(now + corner.y * STRIDE + corner.x, before,
                                                (int2)(t.x, t.y) + corner + searches[w].place[i], 0);
        }
#else
        FOR_ITEMS (i, windows * PLACES * STRIPS) {
            int w = i / STRIPS / PLACES, place = i / STRIPS % PLACES;
            int2 corner = POINT(w) * spacing - HALO;
            if (searches[w].cost[place] < 0)
                strips[i] = match(now + corner.y * STRIDE + corner.x, before,
                                  (int2)(t.x, t.y) + corner + searches[w].place[place], i % STRIPS);
        }
        sync();
        FOR_ITEMS (i, windows * PLACES) {
            local int* cost = &searches[i / PLACES].cost[i % PLACES];
            if (*cost < 0) {
                int sum = 0;
                for (int k = 0; k < STRIPS; ++k)
                    sum += strips[i * STRIPS + k];
                *cost = sum;
            }
        }
        sync();
#endif
        FOR_ITEMS (w, windows) {
            local WindowSearch* s = searches + w;
            if (round == 0)
                s->standstill = s->cost[0];
            int best = best_place(s, round ? CENTRE : 0, round < rounds - 2);
            int2 point = first + POINT(w);
            if (round == rounds - 1) {
                int2 vector = fit(s);
                vectors[point.y * last.cols + point.x] = (short2)(vector.x, vector.y);
            } else if (round < rounds - 2 || best != CENTRE) {
                surround(s, best, step);
            }
        }
        step = MAX(step / 3, 1);
        sync();
    }
}
