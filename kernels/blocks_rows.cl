// The layout of blocks.cl for embedded GPUs, where each access to memory costs about ten instructions
// whatever its width, and a multiply-add in floats costs one.
//
// Rows lie as in the picture, and the channels of a cell lie together, so a work-item takes four values at
// once. blocks_phases.cl says what each function does.

typedef float vcoef;
typedef float vsize;
typedef float NoiseSample;
typedef float4 __attribute__((aligned(4))) any_float4;
typedef uint4 __attribute__((aligned(4))) any_uint4;

#define SIGNAL_AT(x, y) ((y)*SIGNAL_ROW + (x))
#define SIGNAL_ORIGIN(array) ((array) + SIGNAL_AT(REACH, REACH))
#define NOISE_AT(x, y) ((y)*NOISE_ROW + (x))
#define NOISE_ORIGIN(array) ((local float*)(array) + NOISE_AT(CELL, CELL - 1))
#define CELL_AT(i, j) (((j)*CELLS + (i)) * MOST_CHANNELS)
#define CELL_ORIGIN(array) ((array) + CELL_AT(2, 2))
// The compiler then loads each four channels once.
#define UNROLL_GROUPS UNROLL

#define ELEMENT(v, n) ((n) % 4 == 0 ? (v).x : (n) % 4 == 1 ? (v).y : (n) % 4 == 2 ? (v).z : (v).w)

INLINE vcoef halve(vcoef v) { return v * 0.5f; }
INLINE vcoef to_coef(vshort v) { return v; }
INLINE vcoef to_factor(float v) { return v; }
INLINE vcoef q15_to_factor(vshort v) { return v * (1.0f / 32768); }
INLINE vcoef scaled(vcoef v, vcoef factor) { return v * factor; }
INLINE vshort from_coef(vcoef v) { return convert_int_rte(v); }
INLINE vsize size_of(vcoef v, vcoef factor) { return fabs(v) * factor; }
INLINE vsize add_size(vsize sum, vsize size) { return sum + size; }
INLINE vshort from_size(vsize sum, int most) { return MIN(convert_int_rte(sum), most); }

INLINE vcoef take_share(vcoef v, vcoef whiten, vshort origin, vshort slope, int weight)
{
    // The origin has been rounded down.
    float start = origin * (1.0f / SHARE_ONE) + 0.5f / SHARE_ONE;
    float steepness = (slope & 0xffff) * (1.0f / 65536 / SHARE_ONE) * whiten;
    return v * (weight * (SHARE_ONE / 32768.0f)) * clamp(start - steepness * fabs(v), 0.0f, 1.0f);
}

INLINE vshort get_channel(local const short* cell, int channel)
{
    short4 four = ((local const short4*)cell)[channel / 4];
    return ELEMENT(four, channel);
}

INLINE void put_channels(local short* cell, const vshort* v, int first, int end)
{
#define CHANNEL(n) ((n) >= first && (n) < end ? v[n] : 0)
    UNROLL
    for (int n = 0; n < MOST_CHANNELS; n += 4)
        if (n < end)
            ((local short4*)cell)[n / 4] =
                (short4)(CHANNEL(n), CHANNEL(n + 1), CHANNEL(n + 2), CHANNEL(n + 3));
}

INLINE float get_weight(constant float* row, int n)
{
    float4 four = ((constant any_float4*)row)[n / 4];
    return ELEMENT(four, n);
}

INLINE void deal(local short* signal, int x, int y, const vshort* v)
{
    *(local short4*)(signal + SIGNAL_AT(x, y)) = (short4)(v[0], v[1], v[2], v[3]);
}

INLINE void collect(local const NoiseSample* noise, int x, int y, vshort* v)
{
    int4 four = convert_int4_rte(*(local const float4*)(noise + NOISE_AT(x, y)));
    v[0] = four.x, v[1] = four.y, v[2] = four.z, v[3] = four.w;
}

// The four values from the middle of `first` on, if `odd`, and otherwise from its start.
INLINE float4 unpack(uint first, uint second, uint third, int odd)
{
    uint2 words =
        odd ? (uint2)(first >> 16 | second << 16, second >> 16 | third << 16) : (uint2)(first, second);
    return convert_float4(as_short4(words));
}

INLINE void get_block(local const short* corner, int2 shift, vcoef* c)
{
    UNROLL
    for (int y = 0; y < CELL; ++y) {
        uint4 words = *(local const any_uint4*)(corner + SIGNAL_AT(shift.x & ~1, shift.y + y));
        float4 row = unpack(words.x, words.y, words.z, shift.x & 1);
        c[4 * y] = row.x, c[4 * y + 1] = row.y, c[4 * y + 2] = row.z, c[4 * y + 3] = row.w;
    }
}

INLINE void add_block(local NoiseSample* corner, int2 shift, const vcoef* c, vcoef factor)
{
    UNROLL
    for (int y = 0; y < CELL; ++y)
        *(local any_float4*)(corner + NOISE_AT(shift.x, shift.y + y)) +=
            (float4)(c[4 * y], c[4 * y + 1], c[4 * y + 2], c[4 * y + 3]) * factor;
}

INLINE void clear(local short* array, int count)
{
    FOR_ITEMS (i, count / 8)
        ((local float4*)array)[i] = (float4)0;
}
