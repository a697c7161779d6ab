// Finds the offset of each line, which is a row or a column. The offsets are those that minimise
//
//   sum (offset(i) - offset(i - 1) - step(i))^2 / error(i)  +  sum offset(i)^2 / variance
//
// 1. step(i), from one line to the next, is measured in segments of 16 samples. Columns are measured in the
//    running mean, where noise has faded. Rows are measured in the frame minus that mean, which cancels a
//    still scene. Where the frame itself is smoother, it is used instead.
// 2. A line's step is a weighted mean of its segments, in which smooth ones count most. error(i) is the
// variance
//    of that mean. A step above the limit is an edge of the scene, and is ignored. Columns keep their
//    offsets, so their steps are also averaged over time.
// 3. The offsets' variance is estimated from the steps. It is 0 for a sensor without stripes, whose picture
// then
//    stays as it is.
// 4. A Kalman filter from each side finds the minimum for each line separately.
//
// Steps are in code values, and errors and variances in their square. The named constants were set by trial;
// check a change with the Defects tests. The second index of a work-group is its plane.

#include "sensor.cl"

#define SEGMENT 16
#define LARGEST_STEP (63 * FINE) // keeps the sums of squares exact
#define UNKNOWN 1e6f             // as an error
#define LEAST_ERROR 0.01f        // so that no one measurement outweighs all others
#define TREND_REACH 12           // lines each way, over which the scene's slope is measured
#define FILTER_REACH 24          // lines each way that the Kalman filter sees
#define LEAST_SPREAD 0.25f   // added to a segment's variance, so that a flat one does not outweigh all others
#define SCENE_VARIANCE 0.02f // so much is put down to the scene, and not to stripes
#define SLOPE_VARIANCE 0.02f // what offsets alone give the measured slope, relative to their own variance
#define SLOPE_ERROR 0.03f    // added to each step's, for taking the slope out

// A plane's lists. Step i leads from line i - 1 to line i. Each segment has a mean and a variance.
enum { PRECISIONS, WEIGHTED_STEPS, STEPS, ERRORS, LEVEL_STEPS, LEVEL_ERRORS, SEGMENTS };
#define LISTS_OF(lists, lines, plane) ((lists) + (plane)*STRIPE_LISTS * STRIPE_PITCH(lines) + STRIPE_MARGIN)

INLINE int segments_in(int length) { return MIN(length / SEGMENT, STRIPE_SEGMENTS); }
// A long line has gaps between them.
INLINE int segment_start(int segment, int length)
{
    return quotient(segment * (length / SEGMENT), segments_in(length)) * SEGMENT;
}

INLINE vshort bounded(vshort step) { return clamp_s(step, splat(-LARGEST_STEP), splat(LARGEST_STEP)); }

// The mean and the variance of a segment's steps, from their sums with FINE_BITS.
INLINE vfloat mean_step(vfloat sum) { return sum * (1.0f / (SEGMENT * FINE)); }
INLINE vfloat step_variance(vfloat sum, vfloat squares)
{
    return squares * (1.0f / (SEGMENT * FINE * FINE)) - mean_step(sum) * mean_step(sum);
}

kernel void measure_columns(SOURCES(in), global const short* means, int2 luma, global float* lists)
{
    int plane = get_group_id(1), first = get_group_id(0) * TILE_W, pitch = STRIPE_PITCH(luma.x);
    int2 size = size_of(luma, plane);
    Source in = source_of(in, plane);
    Tile t = whole_plane(size);
    FOR_BLOCKS (i, segment, 0, TILE_W, 0, segments_in(size.y), LANES, 1) {
        int x = first + i, y = segment_start(segment, size.y);
        if (x >= size.x)
            continue;
        global const short* p = means + place_of(luma, plane, x, y);
        vfloat sum = (vfloat)0, squares = (vfloat)0, frame_sum = (vfloat)0, frame_squares = (vfloat)0;
        for (int k = 0; k < HIDDEN(SEGMENT); ++k, p += MEAN_PITCH(luma.x)) {
            vfloat step = to_float(bounded(read_fine(p) - read_fine(p - 1)));
            sum += step, squares += step * step;
            step = to_float(
                bounded((read_samples(in, t, x, y + k) - read_samples(in, t, x - 1, y + k)) * splat(FINE)));
            frame_sum += step, frame_squares += step * step;
        }
        // Moving objects leave smooth streaks in the mean, so the frame is preferred unless it has twice the
        // sigma.
        vfloat variance = step_variance(sum, squares),
               frame_variance = step_variance(frame_sum, frame_squares);
        vint of_frame = frame_variance < 4 * variance + 1;
        global float* out = LISTS_OF(lists, luma.x, plane) + (SEGMENTS + 2 * segment) * pitch + x;
        STORE(global, float, out, mean_step(of_frame ? frame_sum : sum));
        STORE(global, float, out + pitch, of_frame ? frame_variance : variance);
    }
}

kernel void measure_rows(SOURCES(in), global const short* means, int has_mean, int2 luma, global float* lists)
{
    int plane = get_group_id(1), first = get_group_id(0) * TILE_W, pitch = STRIPE_PITCH(luma.y);
    int2 size = size_of(luma, plane);
    Source in = source_of(in, plane);
    Tile t = whole_plane(size);
    if (segments_in(size.x) == 0)
        return;
    FOR_BLOCKS (segment, y, 0, segments_in(size.x), MAX(first, 1), MIN(first + TILE_W, size.y), 1, 1) {
        Products sum = 0, squares = 0, change_sum = 0, change_squares = 0;
        for (int k = 0, x = segment_start(segment, size.x); k < HIDDEN(SEGMENT); k += LANES, x += LANES) {
            global const short* p = means + place_of(luma, plane, x, y);
            vshort whole = (read_samples(in, t, x, y) - read_samples(in, t, x, y - 1)) * splat(FINE);
            vshort step = bounded(whole) >> 2;
            vshort change =
                SHIFT_EVEN(bounded(whole - (read_fine(p) - read_fine(p - MEAN_PITCH(luma.x)))), 2);
            sum = add_products(sum, step, splat(1)), squares = add_products(squares, step, step);
            change_sum = add_products(change_sum, change, splat(1));
            change_squares = add_products(change_squares, change, change);
        }
        // The mean adds a little noise of its own, so it is used unless it raises the energy by half.
        if (has_mean && 2 * total(change_squares) < 3 * total(squares))
            sum = change_sum, squares = change_squares;
        global float* out = LISTS_OF(lists, luma.y, plane) + (SEGMENTS + 2 * segment) * pitch + y;
        float mean = total(sum) * (4.0f / (SEGMENT * FINE));
        out[0] = mean, out[pitch] = total(squares) * (16.0f / (SEGMENT * FINE * FINE)) - mean * mean;
    }
}

#define LIST(list, i) LOAD(global, float, lists + (list)*pitch + (i))
#define SET_LIST(list, i, value) STORE(global, float, lists + (list)*pitch + (i), value)

// Averages a line's segments twice. The second time, those far from the first result count less. The average
// over time then moves towards the result at `rate`.
INLINE void pool_segments(global float* lists, int pitch, int i, int lines, int segments, float limit,
                          float rate)
{
    vfloat step = (vfloat)0, error = (vfloat)0, usable = (vfloat)0;
    for (int round = 0; round < 2 && i >= 0 && i < lines; ++round) {
        vfloat weights = (vfloat)1e-9f, sum = (vfloat)0, doubt = (vfloat)0;
        usable = (vfloat)0;
        for (int segment = 0; segment < segments; ++segment) {
            vfloat mean = LIST(SEGMENTS + 2 * segment, i),
                   spread = LIST(SEGMENTS + 2 * segment + 1, i) + LEAST_SPREAD;
            vfloat far = round ? (mean - step) * (mean - step) : (vfloat)0;
            vfloat counts = mean * mean < limit * limit ? (vfloat)1 : (vfloat)0;
            vfloat weight = counts * reciprocal(spread + 2 * far);
            usable += counts, weights += weight, sum += weight * mean;
            doubt += weight * weight * (2 * far + spread * (0.5f / SEGMENT));
        }
        step = sum / weights, error = doubt / (weights * weights);
    }
    vfloat line = (float)i + LANE_INDEX;
    vint known = (line > 0) & (line < (float)lines) & (usable > MAX(0.5f * segments, 1.0f));
    vfloat precision = known ? rate / (error + LEAST_ERROR) : (vfloat)0;
    step = (1 - rate) * LIST(WEIGHTED_STEPS, i) + (known ? precision * step : (vfloat)0);
    precision += (1 - rate) * LIST(PRECISIONS, i);
    SET_LIST(PRECISIONS, i, precision);
    SET_LIST(WEIGHTED_STEPS, i, step);
    known = precision > 100 / UNKNOWN;
    SET_LIST(STEPS, i, known ? step / precision : (vfloat)0);
    SET_LIST(ERRORS, i, known ? 1 / precision - LEAST_ERROR : (vfloat)UNKNOWN);
}

// The difference of two neighbouring steps has six times the offsets' variance. A geometric mean ignores the
// scene's few edges, and for a squared Gaussian it is about a third of the variance. The logarithms are
// summed as integers, so that their order does not matter.
#define LOG_FLOOR 0.125f
#define LOG_UNIT 1024
INLINE int fixed_log(float value) { return QUICK_LOG2((float)as_int(value + LOG_FLOOR)) * LOG_UNIT; }
INLINE float geometric_mean(int sum, int count)
{
    return native_exp2((float)sum / (LOG_UNIT * count)) - LOG_FLOOR;
}

INLINE void sum_logs(global const float* lists, int pitch, int lines, local int* sums)
{
    int count = 0, bends = 0, errors = 0;
    FOR_ITEMS (i, lines) {
        float bend = lists[STEPS * pitch + i + 1] - lists[STEPS * pitch + i];
        float error = lists[ERRORS * pitch + i + 1] + lists[ERRORS * pitch + i];
        if (error < UNKNOWN)
            ++count, bends += fixed_log(bend * bend), errors += fixed_log(error);
    }
    atomic_add(sums, count), atomic_add(sums + 1, bends), atomic_add(sums + 2, errors);
}

INLINE float offsets_variance(local const int* sums)
{
    if (sums[0] < 8)
        return 0;
    return (3 * geometric_mean(sums[1], sums[0]) - 2 * geometric_mean(sums[2], sums[0])) / 6 - SCENE_VARIANCE;
}

// Subtracts the scene's slope from the steps, where it is too large to come from offsets. Steps on a slope
// get a larger error, and one of more than four sigma counts as an edge.
INLINE void level_steps(global float* lists, int pitch, int i, int lines, float variance)
{
    vfloat step = (vfloat)0, error = (vfloat)UNKNOWN;
    if (i >= 0 && i < lines) {
        vfloat sum = (vfloat)0, weights = (vfloat)1e-3f;
        for (int k = 1 - TREND_REACH; k < HIDDEN(TREND_REACH); ++k) {
            float weight = TREND_REACH - MAX(k, -k);
            sum += weight * LIST(STEPS, i + k);
            weights += LIST(ERRORS, i + k) < UNKNOWN ? (vfloat)weight : (vfloat)0;
        }
        vfloat slope = sum / weights;
        slope *= slope * slope / (slope * slope + SLOPE_VARIANCE * variance);
        step = LIST(STEPS, i) - slope, error = LIST(ERRORS, i);
        error = step * step > 16 * (2 * variance + error) ? (vfloat)UNKNOWN
                                                          : error + SLOPE_ERROR + 0.5f * slope * slope;
    }
    SET_LIST(LEVEL_STEPS, i, step);
    SET_LIST(LEVEL_ERRORS, i, error);
}

INLINE vfloat likeliest_offset(global const float* lists, int pitch, int i, float variance)
{
    vfloat sum = (vfloat)0, weights = (vfloat)(1 / variance);
    for (int side = -1; side <= 1; side += 2) {
        vfloat offset = (vfloat)0, error = (vfloat)UNKNOWN;
        for (int k = HIDDEN(FILTER_REACH); k > 0; --k) {
            int at = side < 0 ? i + 1 - k : i + k;
            vfloat kept = variance * reciprocal(variance + error);
            offset = offset * kept - (float)side * LIST(LEVEL_STEPS, at);
            error = error * kept + LIST(LEVEL_ERRORS, at);
        }
        sum += offset / error, weights += 1 / error;
    }
    return sum / weights;
}

#define FOR_LINES(i, margin) FOR_BLOCKS (i, only, -(margin), ROUND_UP(lines, 16) + (margin), 0, 1, LANES, 1)
#define sync_lists() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)

// `shape` is the count of luma's lines, and their length.
kernel void solve(global float* lists, int2 shape, float limit, float rate, global short* offsets)
{
    local int sums[3];
    int plane = get_group_id(1), pitch = STRIPE_PITCH(shape.x), lines = size_of(shape, plane).x;
    lists = LISTS_OF(lists, shape.x, plane);
    FOR_ITEMS (i, 3)
        sums[i] = 0;
    FOR_LINES(i, STRIPE_MARGIN)
    pool_segments(lists, pitch, i, lines, segments_in(size_of(shape, plane).y), limit, rate);
    sync_lists();
    sum_logs(lists, pitch, lines, sums);
    sync_lists();
    float variance = offsets_variance(sums);
    FOR_LINES(i, STRIPE_MARGIN)
    level_steps(lists, pitch, i, variance > 0 ? lines : 0, variance);
    sync_lists();
    FOR_LINES(i, 0)
    {
        vfloat offset = (vfloat)0;
        if (variance > 0)
            offset = clamp_f(likeliest_offset(lists, pitch, i, variance), -limit, limit);
        // Only values from 0 up are rounded.
        vshort fine = round_to_short(offset * FINE + LARGEST_STEP) - splat(LARGEST_STEP);
        STORE(global, short, OFFSETS_OF(offsets, shape.x, plane) + i, CONVERT(short, fine));
    }
}
