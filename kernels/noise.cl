// Measures the noise of a frame by plane, band and brightness, after Ponomarenko et al. 2007.
//
//   energy(block, band) = (sigma[its brightness] * bands[band])^2, on average over the flattest blocks
//
// measure() takes the energy in eight DCT bands from 8x8 blocks spread over the frame: of their difference
// from the frame before, if there is one, which still texture does not reach. fit() then finds the flattest
// blocks of each brightness, and takes their energy for noise. Its sums are integers, so that the order of
// the work-items cannot change the result.

#include "strength.cl"

#define SIDE MEASURED_SIDE
#define BINS 8 // of brightness
#define UNUSABLE -1
#define QUANTISATION (1 / 12.0f) // the variance that rounding leaves in every band

// The blocks that are measured in a plane.
typedef struct {
    int cols, rows;
} Grid;

INLINE void transform(float4* r)
{
    UNROLL
    for (int pass = 0; pass < 2; ++pass) {
        float4 a = r[0] + r[3], b = r[1] + r[2], c = r[0] - r[3], d = r[1] - r[2];
        float4 p = (a + b) * 0.5f, q = (c + d * 0.5f) * 0.6324555f, s = (a - b) * 0.5f,
               t = (c * 0.5f - d) * 0.6324555f;
        r[0] = (float4)(p.x, q.x, s.x, t.x);
        r[1] = (float4)(p.y, q.y, s.y, t.y);
        r[2] = (float4)(p.z, q.z, s.z, t.z);
        r[3] = (float4)(p.w, q.w, s.w, t.w);
    }
}

// The mean energy of a 4x4 block's coefficients whose indices sum to 1, 2, 3 and more.
INLINE float4 band_energy(float4 r0, float4 r1, float4 r2, float4 r3)
{
    float4 r[4] = {r0, r1, r2, r3};
    transform(r);
    float4 a = r[0] * r[0], b = r[1] * r[1], c = r[2] * r[2], d = r[3] * r[3];
    return (float4)(a.y + b.x, a.z + b.y + c.x, a.w + b.z + c.y + d.x, b.w + c.z + c.w + d.y + d.z + d.w) *
           (float4)(1 / 2.0f, 1 / 3.0f, 1 / 4.0f, 1 / 6.0f);
}

INLINE float8 block_energy(const float8* r)
{
    float4 fine =
        band_energy(r[0].lo, r[1].lo, r[2].lo, r[3].lo) + band_energy(r[0].hi, r[1].hi, r[2].hi, r[3].hi) +
        band_energy(r[4].lo, r[5].lo, r[6].lo, r[7].lo) + band_energy(r[4].hi, r[5].hi, r[6].hi, r[7].hi);
    float4 halved[4];
    UNROLL
    for (int y = 0; y < 4; ++y) {
        float8 pair = r[2 * y] + r[2 * y + 1];
        halved[y] = (pair.even + pair.odd) * 0.5f;
    }
    return (float8)(fine / 4, band_energy(halved[0], halved[1], halved[2], halved[3]));
}

INLINE float sum8(float8 v)
{
    float4 four = v.lo + v.hi;
    return four.x + four.y + four.z + four.w;
}

// Luma's blocks come first, then U's and V's.
kernel void measure(SOURCE(y), SOURCE(u), SOURCE(v), int2 size, Grid luma, Grid chroma, int has_last,
                    global uchar8* last, global MeasuredBlock* blocks)
{
    int lumas = luma.cols * luma.rows, chromas = chroma.cols * chroma.rows;
    // Made inside the divergent branches below, these crash Mesa 25.0's llvmpipe.
    Source in_y = source(y), in_u = source(u), in_v = source(v);
    FOR_ITEMS (item, TILE_W) {
        int index = get_group_id(0) * TILE_W + item;
        if (index >= lumas + 2 * chromas)
            break;
        int halved = index >= lumas, n = halved ? (index - lumas) % chromas : index;
        Source in = !halved ? in_y : index < lumas + chromas ? in_u : in_v;
        Grid grid = halved ? chroma : luma;
        int2 whole_blocks = ((size + halved) >> halved) / SIDE;
        int2 at = (2 * (int2)(n % grid.cols, n / grid.cols) + 1) * whole_blocks /
                  (2 * (int2)(grid.cols, grid.rows)) * SIDE;

        float8 rows[SIDE], changes = (float8)0, levels = (float8)0;
        int flat_rows = 0;
        uchar8 top = (uchar8)0, column_changes = (uchar8)0;
        UNROLL
        for (int row = 0; row < SIDE; ++row) {
            global const uchar* p = in.data + (at.y + row) * in.stride + at.x * in.step;
            uchar8 now = in.step == 1 ? (uchar8)(p[0], p[1], p[2], p[3], p[4], p[5], p[6], p[7])
                                      : (uchar8)(p[0], p[2], p[4], p[6], p[8], p[10], p[12], p[14]);
            rows[row] = TO_FLOAT8(now);
            levels += rows[row];
            uint2 words = as_uint2(now);
            flat_rows += words.x == words.y && words.x == now.s0 * 0x01010101u;
            top = row ? top : now;
            column_changes |= now ^ top;
            if (has_last)
                rows[row] = (rows[row] - TO_FLOAT8(last[index * SIDE + row])) * M_SQRT1_2_F;
            changes += rows[row] * rows[row];
            last[index * SIDE + row] = now;
        }

        int brightness = sum8(levels) / (SIDE * SIDE);
        if (halved) {
            brightness = 0;
            for (int i = 0; i < 16; ++i)
                brightness += row_of(in_y, 2 * at.y + 1 + i / 4 * 4, size.y)[2 * at.x + 1 + i % 4 * 4];
            brightness /= 16;
        }
        // Bars and burnt-out areas have lost their noise, which says nothing of the rest. One that covers
        // only a side of the block shows in a corner.
        int flat_columns = sum8(MIN(TO_FLOAT8(column_changes), (float8)1)) <= SIDE - 2, clipped = 0;
        for (int i = 0; i < 4 && (flat_rows >= 2 || flat_columns); ++i) {
            int2 corner = (at + (SIDE - 1) * (int2)(i % 2, i / 2)) << halved;
            int level = row_of(in_y, corner.y, size.y)[corner.x];
            clipped |= level < 24 || level > 228;
        }
        blocks[index] = (MeasuredBlock){block_energy(rows), clipped ? UNUSABLE : brightness * BINS / 256,
                                        has_last && sum8(changes) == 0};
    }
}

#if SOLO
#define ADD(p, value) (*(p) += (value))
#else
#define ADD(p, value) atomic_add(p, value)
#endif

// Energies are counted on a logarithmic scale, read off a float's bits.
#define BUCKETS 128
#define BUCKET_SHIFT 20 // eight to a factor of two
#define FIRST_BUCKET (as_int(1 / 16.0f) >> BUCKET_SHIFT)
INLINE int bucket_of(float energy)
{
    return CLAMP((as_int(energy) >> BUCKET_SHIFT) - FIRST_BUCKET, 0, BUCKETS - 1);
}

// Of pure noise, the energy of a block's 60 coefficients is at its FLATTEST quantile this much of the mean.
#define FLATTEST 0.15f
#define AT_FLATTEST 0.81f
// Blocks up to this much of the mean are taken for noise, and their own mean is then this much too low.
#define ACCEPTED 1.25f
#define ACCEPTED_MEAN 0.975f
#define ROUNDS 3
#define FIXED_ONE 1024

INLINE float quantile(local const int* counts, int count)
{
    float wanted = FLATTEST * count;
    int bucket = 0;
    for (; bucket < BUCKETS - 1 && wanted > counts[bucket]; ++bucket)
        wanted -= counts[bucket];
    return as_float(((bucket + FIRST_BUCKET) << BUCKET_SHIFT) +
                    (int)(wanted / MAX(counts[bucket], 1) * (1 << BUCKET_SHIFT)));
}

// How far the variance may change with brightness, in factors of two. Gamma bends it most in the dark.
constant float kRise[BINS] = {0, 1, 1.6f, 1.9f, 2.1f, 2.3f, 2.5f, 2.7f};

// A bin without flat blocks reads too high, so none may be far above a trusted one. The bins at the ends,
// where clipping takes noise away, hold no other down. An empty bin follows its neighbours.
INLINE float bounded_variance(local const float* variance, local const int* counts, int blocks, int bin)
{
    float bound = FLT_MAX, sum = 0, weights = 0;
    for (int other = 0; other < BINS; ++other) {
        float distance = abs(other - bin), weight = counts[other] * native_exp2(-5 * distance);
        sum += weight * native_log2(variance[other]);
        weights += weight;
        if (other != 0 && other != BINS - 1 && counts[other] * 24 >= blocks)
            bound = MIN(bound, variance[other] * native_exp2(fabs(kRise[bin] - kRise[other])));
    }
    return MIN(bound, native_exp2(sum / weights));
}

// Towards coarse bands the spectrum of noise levels off, while that of a picture keeps rising. So each band
// may continue the rise of the finer ones, and no more. Chroma's blotches rise furthest.
INLINE void bound_coarse_bands(local float* shape, int is_chroma)
{
    shape[0] = MIN(shape[0], shape[1] * MAX(shape[1] / shape[2], 1.0f));
    float rise = MAX(shape[0] / shape[1], 1.0f);
    shape[5] = MIN(shape[5], shape[0] * native_powr(rise, 0.4f));
    shape[4] = MIN(shape[4], shape[0] * native_powr(rise, is_chroma ? 1.3f : 0.75f));
}

// Follows a small change slowly, so that the picture does not flicker, and a large one at once.
INLINE float follow(float old, float measured, float change, int settled)
{
    return settled ? old + (measured - old) * CLAMP(4 * change, 0.2f, 1.0f) : measured;
}

// One work-group fits luma, and the other chroma. `frames` counts the earlier ones, up to 2: with one the
// blocks are differences, and with two `result` is worth following.
kernel void fit(global const MeasuredBlock* blocks, int lumas, int chromas, int frames,
                global PlaneNoise* result)
{
    local int histogram[BINS][BUCKETS], counts[BINS], sums[8], accepted, changed, usable;
    local float raw[BINS], variance[BINS], shape[8];
    int plane = get_group_id(1), count = plane ? chromas : lumas;
    blocks += plane * lumas;
    result += plane;

    FOR_ITEMS (i, 8) {
        shape[i] = 1;
        counts[i] = 0;
    }
    FOR_ITEMS (first, 1)
        changed = usable = 0;
    sync();
    FOR_ITEMS (i, count)
        if (blocks[i].bin != UNUSABLE) {
            ADD(counts + blocks[i].bin, 1);
            ADD(&usable, 1);
            ADD(&changed, !blocks[i].unchanged);
        }
    sync();

    for (int round = 0; round < ROUNDS; ++round) {
        float8 bands =
            (float8)(shape[0], shape[1], shape[2], shape[3], shape[4], shape[5], shape[6], shape[7]);
        float8 whiten = (float8)(8, 12, 16, 24, 3, 3, 0, 0) / 66 / bands;
        FOR_ITEMS (i, BINS * BUCKETS)
            histogram[i / BUCKETS][i % BUCKETS] = 0;
        sync();
        FOR_ITEMS (i, 8)
            sums[i] = accepted = 0;
        FOR_ITEMS (i, count)
            if (blocks[i].bin != UNUSABLE)
                ADD(&histogram[blocks[i].bin][bucket_of(sum8(blocks[i].energy * whiten))], 1);
        sync();
        FOR_ITEMS (bin, BINS)
            raw[bin] = quantile(histogram[bin], counts[bin]) / AT_FLATTEST;
        sync();
        FOR_ITEMS (bin, BINS)
            variance[bin] = usable ? bounded_variance(raw, counts, usable, bin) : QUANTISATION;
        sync();

        int8 own = (int8)0;
        int own_count = 0;
        FOR_ITEMS (i, count) {
            if (blocks[i].bin == UNUSABLE)
                continue;
            float8 relative = blocks[i].energy / variance[blocks[i].bin];
            if (sum8(relative * whiten) < ACCEPTED) {
                own += TO_INT8(relative / bands * FIXED_ONE);
                ++own_count;
            }
        }
        int lanes[8] = {own.s0, own.s1, own.s2, own.s3, own.s4, own.s5, own.s6, own.s7};
        for (int i = 0; i < 8; ++i)
            ADD(sums + i, lanes[i]);
        ADD(&accepted, own_count);
        sync();
        // A few imaginary blocks of the old shape steady it where hardly any are flat.
        FOR_ITEMS (i, 8)
            shape[i] *= MAX(((float)sums[i] / FIXED_ONE / ACCEPTED_MEAN + 4) / (accepted + 4), 0.02f);
        sync();
        // Not FOR_ITEMS: compilers hoist a loop's loads to where every work-item runs them, which is a race.
        if (get_local_id(0) == 0 && (frames == 0 || !plane))
            bound_coarse_bands(shape, plane);
        sync();
    }

    FOR_ITEMS (first, 1) {
        // A repeated frame, or one that is all clipped, tells nothing new.
        if (frames > 0 && changed == 0)
            break;
        float mean = (2 * shape[0] + 3 * shape[1] + 4 * shape[2] + 6 * shape[3]) / 15, change = 0;
        for (int bin = 0; bin < BINS; ++bin)
            change +=
                counts[bin] * native_log2(native_sqrt(variance[bin] * mean) / MAX(result->sigma[bin], 0.01f));
        change = fabs(change) / MAX(usable, 1);
        for (int i = 0; i < 8; ++i) {
            result->sigma[i] = follow(result->sigma[i], native_sqrt(variance[i] * mean), change, frames > 1);
            result->bands[i] = follow(result->bands[i], native_sqrt(shape[i] / mean), change, frames > 1);
        }
    }
}

kernel void assume(FrameNoise noise, global FrameNoise* result)
{
    FOR_ITEMS (first, 1)
        *result = noise;
}

INLINE short sigma_at(global const PlaneNoise* noise, int brightness)
{
    float position = CLAMP(brightness - 16, 0, 223) / 32.0f;
    int bin = position;
    return MAP_UNIT * (noise->sigma[bin] + (position - bin) * (noise->sigma[bin + 1] - noise->sigma[bin])) +
           0.5f;
}

// Reads the curves at the brightness of each of chroma's cells, which is four of luma's.
kernel void draw_maps(SOURCE(luma), int2 size, global const PlaneNoise* noise, global short* luma_map,
                      int luma_pitch, global short* chroma_map, int chroma_pitch)
{
    int row = get_group_id(1);
    global const uchar *upper = row_of(source(luma), SIDE * row + 2, size.y),
                       *lower = row_of(source(luma), SIDE * row + 5, size.y);
    FOR_ITEMS (item, TILE_W) {
        int col = get_group_id(0) * TILE_W + item, x = SIDE * col, sum = 0;
        if (x >= size.x)
            break;
        UNROLL
        for (int i = 0; i < SIDE; i += 2)
            sum += upper[MIN(x + i, size.x - 1)] + lower[MIN(x + i + 1, size.x - 1)];
        chroma_map[row * chroma_pitch + col] = sigma_at(noise + 1, sum / SIDE);
        global short* p = luma_map + 2 * (row * luma_pitch + col);
        p[0] = p[1] = p[luma_pitch] = p[luma_pitch + 1] = sigma_at(noise, sum / SIDE);
    }
}

// What a stage leaves: each band falls from 1 to its `least`, and is halfway at `halfway` sigma.
kernel void pass_on(global const PlaneNoise* in, Reduction luma, Reduction chroma, global PlaneNoise* out)
{
    FOR_ITEMS (plane, 2) {
        Reduction r = plane ? chroma : luma;
        PlaneNoise noise = in[plane];
        float sigmas =
            r.sigmas + r.fixed / ((noise.sigma[3] + noise.sigma[4]) / 2 * overall(in + plane) + 1e-3f);
        float x = sigmas / r.halfway, left = 1 / (1 + native_powr(MAX(x, 1e-3f), r.steepness));
        for (int i = 0; i < 8; ++i)
            noise.bands[i] *= r.least[i] + (1 - r.least[i]) * left;
        out[plane] = noise;
    }
}
