// Turns a description of the noise into maps with a sigma for each cell of 4x4 samples, and estimates how
// much of it each stage leaves.
//
//   map(cell) = curve(the brightness there) * factor(cell)

#include "strength.cl"

#define SIDE MEASURED_SIDE

kernel void assume(FrameNoise noise, global FrameNoise* result)
{
    FOR_ITEMS (first, 1)
        *result = noise;
}

// The meter's grid of factors lies over the plane's whole blocks. Without a grid the factor is 1.
INLINE float factor_at(global const float* factors, int2 grid, int2 plane, int2 at)
{
    if (grid.x == 0)
        return 1;
    // Floats are exact enough here, and the reciprocal is shared by all cells.
    int2 whole = plane / SIDE * SIDE;
    int col = (at.x * grid.x + 0.5f) * (1.0f / whole.x), row = (at.y * grid.y + 0.5f) * (1.0f / whole.y);
    return factors[MIN(row, grid.y - 1) * grid.x + MIN(col, grid.x - 1)];
}

INLINE short sigma_at(global const PlaneNoise* noise, int brightness, float factor)
{
    float position = CLAMP(brightness - 16, 0, 223) / 32.0f;
    int bin = position;
    float sigma = noise->sigma[bin] + (position - bin) * (noise->sigma[bin + 1] - noise->sigma[bin]);
    return MIN(MAP_UNIT * factor * sigma + 0.5f, 32767.0f);
}

// A cell of chroma covers four of luma. All five get the curves' values at the mean of 8 luma samples.
kernel void draw_maps(SOURCE(luma), int2 size, global const PlaneNoise* noise, global const float* factors,
                      int2 luma_grid, int2 chroma_grid, global short* luma_map, int luma_pitch,
                      global short* chroma_map, int chroma_pitch)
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
        int2 centre = SIDE * (int2)(col, row) + SIDE / 2;
        chroma_map[row * chroma_pitch + col] =
            sigma_at(noise + 1, sum / SIDE,
                     factor_at(factors + luma_grid.x * luma_grid.y, chroma_grid, (size + 1) / 2, centre / 2));
        global short* p = luma_map + 2 * (row * luma_pitch + col);
        p[0] = p[1] = p[luma_pitch] = p[luma_pitch + 1] =
            sigma_at(noise, sum / SIDE, factor_at(factors, luma_grid, size, centre));
    }
}

// What a stage leaves of each band, for its strength in sigma:
//
//   least + (1 - least) / (1 + (strength / halfway)^steepness)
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
