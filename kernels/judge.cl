// Sets the rule of each corner (lapped.cl) with a small network, from the signal around it.
//
// A feature is the logarithm of the mean size of a group's coefficients: near, in the four cells that meet at
// the corner; far, in sixteen; and if THOROUGH, in the block that is centred on it. Noise alone gives about
// 0.
//
//   hidden = max(0, first layer of the features);  hidden += max(0, layer of hidden), MIDDLE times
//   outputs = last layer of hidden
//
// Each layer's weights are its biases, and then a row for each input. tools/train/denoisers.py is the same
// arithmetic with gradients. The stage defines its own further inputs and outputs, EXTRA_INPUTS and OUTPUTS.

#include "lapped.cl"

// The design, by the stage's MODEL.
#define WIDTH (MODEL == 0 ? 6 : MODEL == 1 ? 8 : 24)
#define MIDDLE MODEL
#define THOROUGH (MODEL > 0)

// Where each kind of feature starts. Those that go by the group are indexed by it.
#define JUDGED (GROUPS - FIRST_GROUP)
#define NEAR_INPUT (-FIRST_GROUP)
#define FAR_INPUT (NEAR_INPUT + JUDGED)
#define CENTRE_INPUT (FAR_INPUT + JUDGED)
#define NOISE_INPUT ((2 + THOROUGH) * JUDGED)
#define EXTRA_INPUT (NOISE_INPUT + 3)
#define MIDDLE_LAYER(n) ((1 + EXTRA_INPUT + EXTRA_INPUTS + (n) * (1 + WIDTH)) * WIDTH)

// Whatever the network makes of a signal unlike those it has seen, a coefficient of 256 sigma stays.
#define MOST_ORIGIN 4
#define LEAST_SLOPE (1 / 64.0f)

// Where sums stop, so that those of 4 and of 16 cells fit 16 bits.
#define MOST_SUM 8191
#define MOST_MEAN 2047
// With WITH_DC, the channels after the groups hold each plane's means with their signs.
#define CHANNELS (GROUPS + WITH_DC * PLANES)

// One over the number of a group's coefficients.
constant float kPerCoefficient[GROUPS] = {1, 1, 1, 0.5f, 0.5f, 1, 0.25f, 0.25f};

// For one block in all planes, the sums of the sizes in each group from `first` on, and then each plane's
// mean.
INLINE void sum_block(local const short* signal, int2 shift, const vcoef* whiten, int first, vshort* channels)
{
    ARRAY(vsize, sums, GROUPS);
    UNROLL
    for (int group = 0; group < GROUPS; ++group)
        sums[group] = (vsize)0;
    channels[GROUPS + 1] = splat(0);
    // The last plane comes first, so that no variable indexes an array.
    NO_UNROLL
    for (int plane = PLANES - 1; plane >= 0; --plane) {
        ARRAY(vcoef, c, 16);
        read_blocks(signal + plane * SIGNAL_AREA, shift, c);
        UNROLL
        for (int k = 0; k < 16; ++k)
            if (k >= first)
                sums[GROUP_OF(k)] = add_size(sums[GROUP_OF(k)], size_of(c[k], whiten[k]));
        channels[GROUPS] = clamp_s(from_coef(scaled(c[0], whiten[0])), splat(-MOST_MEAN), splat(MOST_MEAN));
        channels[GROUPS + 1] = plane ? channels[GROUPS] : channels[GROUPS + 1];
    }
    UNROLL
    for (int group = 0; group < GROUPS; ++group)
        channels[group] = from_size(sums[group], MOST_SUM);
}

// A channel's sum over the four cells that meet at a corner.
INLINE vshort around(local const short* cell, int channel)
{
    return get_channel(cell, channel) + get_channel(cell + CELL_AT(-1, 0), channel) +
           get_channel(cell + CELL_AT(0, -1), channel) + get_channel(cell + CELL_AT(-1, -1), channel);
}

// Fills `near` with each channel's sums around the corners. `cells` is scratch.
INLINE void survey(local const short* signal, local short* cells, local short* near, Tile t,
                   const vcoef* whiten)
{
    FOR_CELLS (i, j, t, -2, 2) {
        ARRAY(vshort, channels, MOST_CHANNELS);
        sum_block(signal + SIGNAL_AT(CELL * i, CELL * j), (int2)0, whiten, FIRST_GROUP, channels);
        put_channels(cells + CELL_AT(i, j), channels, FIRST_GROUP, CHANNELS);
    }
    sync();
    FOR_CELLS (i, j, t, -1, 2) {
        ARRAY(vshort, channels, MOST_CHANNELS);
        UNROLL
        for (int channel = FIRST_GROUP; channel < CHANNELS; ++channel)
            channels[channel] = around(cells + CELL_AT(i, j), channel);
        put_channels(near + CELL_AT(i, j), channels, FIRST_GROUP, CHANNELS);
    }
    sync();
}

INLINE void feed(vfloat* hidden, constant float* weights, int input, vfloat feature)
{
    UNROLL
    for (int n = 0; n < WIDTH; ++n)
        hidden[n] += get_weight(weights + (1 + input) * WIDTH, n) * feature;
}

// For a sum over `cells`. `scale` is 1 over the size of a sigma.
INLINE vfloat feature(vshort sum, int group, int cells, vfloat scale)
{
    return quick_log2(to_float(sum) * (kPerCoefficient[group] / (cells * PLANES)) * scale + 0.25f);
}

// Starts the first layer with what both stages see. `signal` and `near` are at the corner.
INLINE void observe(vfloat* hidden, constant float* weights, local const short* signal,
                    local const short* near, const vcoef* whiten, float8 bands, vfloat sigma, vfloat scale)
{
    UNROLL
    for (int n = 0; n < WIDTH; ++n)
        hidden[n] = (vfloat)get_weight(weights, n);
    if (THOROUGH) {
        ARRAY(vshort, sums, MOST_CHANNELS);
        sum_block(signal, (int2)(-2), whiten, FIRST_GROUP, sums);
        UNROLL
        for (int group = FIRST_GROUP; group < GROUPS; ++group)
            feed(hidden, weights, CENTRE_INPUT + group, feature(sums[group], group, 1, scale));
    }
    UNROLL_GROUPS
    for (int group = FIRST_GROUP; group < GROUPS; ++group) {
#define NEAR(i, j) as_vushort(get_channel(near + CELL_AT(i, j), group))
        vushort above = NEAR(-1, -1) + NEAR(1, -1), below = NEAR(-1, 1) + NEAR(1, 1);
        vshort quarter = as_vshort(((above >> 1) + (below >> 1) + (vushort)1) >> 1);
        feed(hidden, weights, NEAR_INPUT + group, feature(get_channel(near, group), group, 4, scale));
        feed(hidden, weights, FAR_INPUT + group, feature(quarter, group, 4, scale));
    }
    // How strong the noise is, and how it leans towards the coarse bands.
    feed(hidden, weights, NOISE_INPUT, quick_log2(clamp_f(sigma * bands.s2, 0.25f, 48)) * 0.5f - 1);
    feed(hidden, weights, NOISE_INPUT + 1, quick_log2((vfloat)(bands.s1 / bands.s4)));
    feed(hidden, weights, NOISE_INPUT + 2, quick_log2((vfloat)(bands.s0 / bands.s1)));
}

// Ends the first layer, and runs the others.
INLINE void think(vfloat* hidden, constant float* weights, vfloat* outputs)
{
    UNROLL
    for (int n = 0; n < WIDTH; ++n)
        hidden[n] = max_f(hidden[n], (vfloat)0);
    NO_UNROLL
    for (int layer = 0; layer < MIDDLE; ++layer) {
        constant float* own = weights + MIDDLE_LAYER(layer);
        ARRAY(vfloat, next, WIDTH);
        UNROLL
        for (int n = 0; n < WIDTH; ++n)
            next[n] = (vfloat)get_weight(own, n);
        UNROLL
        for (int n = 0; n < WIDTH; ++n)
            feed(next, own, n, hidden[n]);
        UNROLL
        for (int n = 0; n < WIDTH; ++n)
            hidden[n] += max_f(next[n], (vfloat)0);
    }
    constant float* last = weights + MIDDLE_LAYER(MIDDLE);
    UNROLL
    for (int index = 0; index < OUTPUTS; ++index)
        outputs[index] = (vfloat)get_weight(last, index);
    UNROLL
    for (int n = 0; n < WIDTH; ++n) {
        UNROLL
        for (int index = 0; index < OUTPUTS; ++index)
            outputs[index] += get_weight(last + (1 + n) * OUTPUTS, index) * hidden[n];
    }
}

// The first outputs are the origins less 1, and 4 times the slope less 1. `sternness` multiplies how far a
// share falls below 1.
INLINE void write_rule(local short* rule, const vfloat* outputs, vfloat scale, float sternness, vfloat cap)
{
    ARRAY(vshort, channels, MOST_CHANNELS);
    UNROLL
    for (int group = FIRST_GROUP; group < GROUPS; ++group) {
        vfloat origin = outputs[group - FIRST_GROUP] * (sternness * SHARE_ONE) + SHARE_ONE;
        // Rounded down, as is what take_share() subtracts from it.
        channels[group] = to_short(clamp_f(origin, 0, MOST_ORIGIN * SHARE_ONE));
    }
    vfloat slope = max_f(outputs[JUDGED] + 1, (vfloat)(4 * LEAST_SLOPE)) * scale;
    channels[SLOPE_CHANNEL] = as_vshort(round_to_ushort(slope * (sternness * SHARE_ONE * 16384)));
    channels[CAP_CHANNEL] = to_short(cap * 32767);
    put_channels(rule, channels, FIRST_GROUP, CAP_CHANNEL + WITH_DC);
}
