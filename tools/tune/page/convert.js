// Turns packed I420 into pixels. Chroma is not interpolated, so that a zoom shows the samples as they are.

export function planeLayout({width, height}) {
    const halfWidth = (width + 1) >> 1;
    const u = width * height;
    return {halfWidth, y: 0, u, v: u + halfWidth * ((height + 1) >> 1)};
}

export function byteCount({width, height}) {
    return width * height + 2 * ((width + 1) >> 1) * ((height + 1) >> 1);
}

/** The input minus the output, times `boost`, around 128. */
export function difference(input, output, boost) {
    const result = new Uint8ClampedArray(input.length);
    for (let i = 0; i < result.length; ++i) result[i] = 128 + boost * (input[i] - output[i]);
    return new Uint8Array(result.buffer);
}

/** By the clip's matrix and range. */
export function drawColour(image, planes, {kr, kb, full_range: fullRange}) {
    const {width, height, data} = image;
    const layout = planeLayout(image);
    // In 16.16 fixed point, which is twice as quick.
    const black = fullRange ? 0 : 16;
    const yScale = Math.round(65536 * (fullRange ? 1 : 255 / 219));
    const scale = 2 * 65536 * (fullRange ? 1 : 255 / 224);
    const kg = 1 - kr - kb;
    const [rv, gu, gv, bu] =
        [1 - kr, (1 - kb) * kb / kg, (1 - kr) * kr / kg, 1 - kb].map((factor) => Math.round(factor * scale));
    for (let row = 0, i = 0; row < height; ++row) {
        const uRow = layout.u + (row >> 1) * layout.halfWidth;
        const vRow = layout.v + (row >> 1) * layout.halfWidth;
        for (let x = 0; x < width; ++x, ++i) {
            const y = (planes[i] - black) * yScale + 32768;
            const u = planes[uRow + (x >> 1)] - 128;
            const v = planes[vRow + (x >> 1)] - 128;
            data[4 * i] = (y + rv * v) >> 16;
            data[4 * i + 1] = (y - gu * u - gv * v) >> 16;
            data[4 * i + 2] = (y + bu * u) >> 16;
            data[4 * i + 3] = 255;
        }
    }
}

/** The code values of "y", "u" or "v", as grey. */
export function drawPlane(image, planes, plane) {
    const {width, height, data} = image;
    const layout = planeLayout(image);
    const [shift, stride] = plane === 'y' ? [0, width] : [1, layout.halfWidth];
    for (let row = 0, i = 0; row < height; ++row) {
        const start = layout[plane] + (row >> shift) * stride;
        for (let x = 0; x < width; ++x, i += 4) {
            data[i] = data[i + 1] = data[i + 2] = planes[start + (x >> shift)];
            data[i + 3] = 255;
        }
    }
}
