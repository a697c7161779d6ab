// find_noise() for the layout of blocks_phases.cl, in 16-bit integers. A grid is the blocks that have the
// same shift from their corners. They do not overlap, so each grid is added to the noise at once.

// Any 2, 4, 8 or 16 from the start are spread evenly.
constant char kShifts[16][2] = {{0, 0},  {-2, -2}, {-3, -1}, {-1, -3}, {-2, 0}, {0, -2},  {-3, -3}, {-1, -1},
                                {-3, 0}, {-1, -2}, {0, -3},  {-2, -1}, {-1, 0}, {-3, -2}, {0, -1},  {-2, -3}};

// Replaces coefficients by their noise, such that the inverse transform gives NOISE_BITS - 1.
INLINE void shrink(vshort* c, const vshort* whiten, local const short* rule)
{
    vushort slope = as_vushort(get_channel(rule, SLOPE_CHANNEL)) & (vushort)0xffff;
    UNROLL
    for (int k = FIRST_GROUP; k < 16; ++k) {
        vushort fall = mul_high_u(size_of(c[k], whiten[KIND_OF(k)]), slope);
        vushort origin = as_vushort(get_channel(rule, GROUP_OF(k)));
        vshort share = as_vshort(min_u(sub_sat_u(origin, fall), (vushort)SHARE_ONE));
        // 32768 * 4 / SHARE_ONE / the norm squared, which depends on how many of k's two indices are odd.
        int odd = (k & 1) + (k >> 2 & 1), weight = odd == 0 ? 256 : odd == 1 ? 410 : 655;
        // A power of two would give many ties, which all round up.
        c[k] = mul_q15(c[k], share * splat(weight) - splat(weight == 256));
    }
}

#define COARSE_ORIGIN(array) ((array) + LANES + 2 * COARSE_ROW + 2)

// Deals the noise of the picture at half size into two phases.
INLINE void load_coarse(Coarser coarser, int plane, Tile t)
{
    local short* tile = COARSE_ORIGIN(coarser.tile);
    FOR_BLOCKS (x, y, -4, t.cols / 2 + 2, -1, 2 * CELL_ROWS(t) + 2, 2 * LANES, 1) {
        vshort even, odd;
        unzip(read_coarser(coarser, plane, t.x / 2 + x, t.y / 2 + y),
              read_coarser(coarser, plane, t.x / 2 + x + LANES, t.y / 2 + y), &even, &odd);
        put(tile + y * COARSE_ROW + (x >> 1), even);
        put(tile + y * COARSE_ROW + CELLS + (x >> 1), odd);
    }
}

// The noise in the means of blocks.
INLINE vshort coarse_mean(Coarser coarser, int i, int j, int2 shift)
{
    local const short* left = COARSE_ORIGIN(coarser.tile) + (2 * j - (shift.y < -1)) * COARSE_ROW + i +
                              (shift.x < -1 ? CELLS - 1 : 0);
    local const short* right = left + (shift.x < -1 ? 1 - CELLS : CELLS);
    return (((get(left) + get(right)) >> 1) + ((get(left + COARSE_ROW) + get(right + COARSE_ROW)) >> 1) +
            splat(2)) >>
           2;
}

// The first grid covers the tile, and so replaces what is there.
INLINE void add_block(local short* corner, int2 shift, const vshort* c, vshort factor, int is_first)
{
    UNROLL
    for (int k = 0; k < 16; ++k) {
        local short* p = corner + SIGNAL_AT(shift.x + k % 4, shift.y) + k / 4 * SIGNAL_ROW;
        put(p, (is_first ? splat(0) : get(p)) + mul_q15(c[k], factor));
    }
}

INLINE void add_grids(local const short* signal, local short* noise, local const short* rules,
                      Coarser coarser, Tile t, const vshort* whiten, int effort)
{
    // A lone work-item finishes a row while it is in the cache. A group needs a barrier after each grid.
    int rows = SOLO ? 1 : TILE_H, end = CELL_ROWS(t) + 1;
    for (int top = 0; top < (SOLO ? end : 1); top += rows)
        for (int grid = 0; grid < 1 << effort; ++grid) {
            int2 shift = (int2)(kShifts[grid][0], kShifts[grid][1]);
            FOR_BLOCKS (i, j, SOLO ? -2 : 0, t.cols / CELL + 1, top, MIN(top + rows, end), LANES, 1) {
                local const short* rule = rules + CELL_AT(i, j);
                ARRAY(vshort, c, 16);
                read_blocks(signal + SIGNAL_AT(CELL * i, CELL * j), shift, c);
                shrink(c, whiten, rule);
                if (!WITH_DC)
                    c[0] = coarser.size.x ? coarse_mean(coarser, i, j, shift) : splat(0);
                inverse(c);
                vshort cap = WITH_DC ? get_channel(rule, CAP_CHANNEL) : splat(32767);
                local short* corner = noise + SIGNAL_AT(CELL * i, CELL * j);
                if (grid == 0)
                    add_block(corner, (int2)0, c, cap >> splat(effort - 1), 1);
                else
                    add_block(corner, shift, c, cap >> splat(effort - 1), 0);
            }
            sync();
        }
}

INLINE void find_noise(local short* signal, local short* work, local const short* rules, Coarser coarser,
                       Tile t, local const Spectrum* spectrum, int effort)
{
    ARRAY(vshort, whiten, KINDS);
    get_whiten(spectrum, whiten);
    for (int plane = 0; plane < PLANES; ++plane) {
        if (!WITH_DC && coarser.size.x)
            load_coarse(coarser, plane, t);
        sync();
        add_grids(signal + plane * SIGNAL_AREA, SIGNAL_ORIGIN(work) + plane * SIGNAL_AREA, rules, coarser, t,
                  whiten, effort);
    }
}

INLINE void collect(local const short* signal, local const short* work, int plane, int x, int y, Part* v)
{
    get_run(SIGNAL_ORIGIN(work) + plane * SIGNAL_AREA, x, y, v);
}
