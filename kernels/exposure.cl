// Measures a frame's brightness, and makes the curve for tone.cl. Brightness goes from 0 at black to 1 at
// white.
//
//   out = roll_off(gain * steadying * in) ^ (1 / gamma)
//
//   node       the mean of 16x16 samples
//   change     of the light since the last frame: the ratio of new to old on which most nodes agree, so an
//              object that moves through the picture does not count
//   steadying  the deflicker's factor, which undoes each change and then slowly lets it through
//
// The automatic gain follows the light. It follows a change of the picture's content only if that is large.
// The constants are matters of taste, and the Tone tests hold the behaviour that the manual describes.

#include "planes.cl"

#define KNEE 0.7f            // the brightness up to which the gain is linear
#define AUTO_TARGET 0.35f    // for the geometric mean of the brightness
#define AUTO_FRAMES 32       // in which the gain goes most of its way
#define CONTENT_SLACK 0.35f  // in stops
#define CONTENT_FRAMES 256   // to follow a stop beyond that
#define STEADYING_FRAMES 64  // in which a lasting change comes through
#define MOST_STEADYING 0.35f // in stops
#define MOST_NODES 2048      // that are compared
#define UNRELATED_SPREAD 48  // bins from the median to a quartile, as after a cut

// A node is the mean of the square around (NODE_SPACING * col - 0.5, NODE_SPACING * row - 0.5), with
// FINE_BITS. The second index of a work-group counts the rows of all three planes.
#define FOR_NODES(col, row, plane, grid, luma)                                                               \
    int line = get_group_id(1), plane = quotient(line, NODES(luma.y)), row = line - plane * NODES(luma.y);   \
    int first = get_group_id(0) * TILE_W;                                                                    \
    int2 grid = NODES(size_of(luma, plane));                                                                 \
    FOR_BLOCKS (col, only, first, first + TILE_W, 0, 1, 1, 1)                                                \
        if (col < grid.x && row < grid.y)

kernel void average(SOURCES(in), int2 luma, global short* nodes)
{
    FOR_NODES(col, row, plane, grid, luma)
    {
        Source in = source_of(in, plane);
        Tile t = whole_plane(size_of(luma, plane));
        vshort sum = splat(0);
        for (int y = -NODE_SPACING / 2; y < HIDDEN(NODE_SPACING / 2); ++y)
            for (int x = -NODE_SPACING / 2; x < NODE_SPACING / 2; x += LANES)
                sum += read_samples(in, t, NODE_SPACING * col + x, NODE_SPACING * row + y);
        nodes[line * NODES(luma.x) + col] = (total(add_products((Products)0, sum, splat(1))) + 2) >> 2;
    }
}

// Averages each node with the opposite pairs within two nodes of it. A pair counts only if its mean is within
// a code value of the node, so nothing is averaged across an edge.
kernel void smooth(global const short* nodes, int2 luma, global short* smoothed)
{
    FOR_NODES(col, row, plane, grid, luma)
    {
        int at = line * NODES(luma.x) + col, sum = nodes[at], count = 1;
        int across = MIN(2, MIN(col, grid.x - 1 - col)), down = MIN(2, MIN(row, grid.y - 1 - row));
        for (int j = 0; j <= down; ++j)
            for (int i = j ? -across : 1; i <= across; ++i) {
                int pair = nodes[at + j * NODES(luma.x) + i] + nodes[at - j * NODES(luma.x) - i];
                if (abs(pair - 2 * nodes[at]) < 2 * FINE)
                    sum += pair, count += 2;
            }
        smoothed[at] = (sum + count / 2) / count;
    }
}

// The histogram of the nodes' ratios to the last frame's, from 0.7 to 1.4, has these rows.
enum { COUNT, SUM_NOW, SUM_BEFORE };
typedef local int (*Bins)[CHANGE_BINS];

INLINE int quantile(Bins bins, int quarters, int count)
{
    int bin = 0;
    for (int seen = bins[COUNT][0]; 4 * seen < quarters * count; seen += bins[COUNT][bin])
        ++bin;
    return bin;
}

// In stops. Returns false if the two frames have little in common.
INLINE int light_change(Bins bins, float* change)
{
    int count = 0;
    for (int bin = 0; bin < CHANGE_BINS; ++bin)
        count += bins[COUNT][bin];
    int median = quantile(bins, 2, count);
    int spread = MIN(median - quantile(bins, 1, count), quantile(bins, 3, count) - median);
    if (median == 0 || median == CHANGE_BINS - 1 || spread > UNRELATED_SPREAD)
        return 0;
    // Nodes within six quartiles of the median agree with it.
    int now = 0, before = 0, reach = 6 * spread + 2;
    for (int bin = MAX(median - reach, 0); bin <= MIN(median + reach, CHANGE_BINS - 1); ++bin)
        now += bins[SUM_NOW][bin], before += bins[SUM_BEFORE][bin];
    *change = log2((float)now / before);
    return 1;
}

INLINE void follow_light(global TonePlan* plan, Bins bins, float level, int fresh, float most_gain,
                         float gamma, int deflickers)
{
    float change = 0;
    if (fresh)
        plan->frames = plan->steadying = 0;
    if (!fresh && light_change(bins, &change)) {
        float off = level - (plan->level + change), beyond = off - CLAMP(off, -CONTENT_SLACK, CONTENT_SLACK);
        level = plan->level + change + beyond * fabs(beyond) / CONTENT_FRAMES;
    } else {
        plan->frames = MIN(plan->frames, 4.0f); // After a cut, it adapts quickly again.
    }
    plan->level = level;
    plan->frames = MIN(plan->frames + 1, (float)STEADYING_FRAMES);
    plan->steadying =
        clamp((plan->steadying - change) * (1 - 1 / plan->frames), -MOST_STEADYING, MOST_STEADYING);

    float wanted = gamma * log2(AUTO_TARGET) - level - (deflickers ? plan->steadying : 0);
    wanted = MIN(MAX(wanted, 0.0f), log2(most_gain));
    plan->gain = fresh ? wanted : plan->gain + (wanted - plan->gain) / AUTO_FRAMES;
}

// Above the knee a hyperbola bends the line so that white stays white. Below black the curve is mirrored,
// so that noise does not lift black.
INLINE float curve(float in, float gain, float gamma)
{
    float out = gain * fabs(in);
    if (gain > 1 && out > KNEE) {
        float over = out - KNEE;
        out = KNEE + over / (1 + over * (1 / (1 - KNEE) - 1 / (gain - KNEE)));
    }
    return copysign(gamma == 1 || out == 0 ? out : native_powr(out, 1 / gamma), in);
}

INLINE void fill_tables(global TonePlan* plan, local const float* points, float black, float range)
{
    FOR_ITEMS (code, 256) {
        for (int step = 0; step < CURVE_STEPS; ++step) {
            float part = step * (1.0f / CURVE_STEPS);
            float out = points[code] + part * (points[MIN(code + 1, 255)] - points[code]);
            plan->luma[code * CURVE_STEPS + step] =
                FINE * CLAMP(black + out, 0.0f, MAX(black + range, code + part)) + 0.5f;
        }
        // Within 4 code values of black, the ratio would be mostly noise.
        int lit = MAX(code, (int)black + 4), low = MAX(code - 2, 0), high = MIN(code + 2, 255);
        plan->chroma[code] = MIN(1024 * points[lit] / (lit - black) + 0.5f, 32000.0f);
        plan->slope[code] = (points[high] - points[low]) / (high - low);
    }
}

kernel void plan_tone(global const short* nodes, global const short* last_nodes, int count, int fresh,
                      float black, float range, float gain, float gamma, int is_auto, int deflickers,
                      global TonePlan* plan)
{
    EXPOSURE_ARRAYS;
    local int log_sum;
    FOR_ITEMS (bin, CHANGE_BINS)
        bins[COUNT][bin] = bins[SUM_NOW][bin] = bins[SUM_BEFORE][bin] = 0;
    FOR_ITEMS (first, 1)
        log_sum = 0;
    sync();

    int stride = (count + MOST_NODES - 1) / MOST_NODES, taken = count / stride, logs = 0;
    FOR_ITEMS (i, taken) {
        int now = nodes[i * stride] - FINE * black, before = last_nodes[i * stride] - FINE * black;
        logs += 1024 * native_log2((float)MAX(now, FINE));
        // Black and clipped white do not follow the light.
        if (MIN(now, before) < FINE || MAX(now, before) > FINE * (range - 4))
            continue;
        // 128 + 768 * (ratio - 1) / (ratio + 1), which is nearly logarithmic.
        int bin = clamp((CHANGE_BINS / 2 * (now + before) + 768 * (now - before)) / (now + before), 0,
                        CHANGE_BINS - 1);
        atomic_inc(&bins[COUNT][bin]);
        atomic_add(&bins[SUM_NOW][bin], now), atomic_add(&bins[SUM_BEFORE][bin], before);
    }
    atomic_add(&log_sum, logs);
    sync();

    FOR_ITEMS (first, 1)
        follow_light(plan, bins, log_sum / (1024.0f * taken) - log2(FINE * range), fresh, gain, gamma,
                     deflickers);
    barrier(CLK_GLOBAL_MEM_FENCE);

    float chosen = is_auto ? MIN(exp2(plan->gain), gain) : gain;
    float scale = (deflickers ? exp2(plan->steadying) : 1) / range;
    FOR_ITEMS (code, 256)
        points[code] = range * curve((code - black) * scale, chosen, gamma);
    // Debanding starts where the curve stretches the shadows, and is full where it doubles them.
    FOR_ITEMS (first, 1)
        plan->debanding = FINE / 2 * clamp(16 * curve(1.0f / 16, chosen, gamma) - 1, 0.0f, 1.0f) + 0.5f;
    sync();
    fill_tables(plan, points, black, range);
}
