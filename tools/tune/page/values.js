// A parameter's value is its YAML. This reads the simple ones, and maps them to a slider.

import {clamp} from './dom.js';

// No strength is of use above this share of its range, when that is taken in sigma.
const SIGMA_RANGE = 1 / 16;

/** Null for a list or a curve. */
export function parseAmount(text) {
    const match = /^([-+.\de]+)( sigma)?$/.exec(text);
    return match && {value: Number(match[1]), sigma: Boolean(match[2])};
}

export function printAmount(value, sigma) {
    return `${Number(value.toPrecision(3))}${sigma ? ' sigma' : ''}`;
}

/** Positions run from 0 to 1. A wide range is linear near its start, and logarithmic beyond. */
export function sliderScale(spec, sigma) {
    const span = (sigma ? spec.max * SIGMA_RANGE : spec.max) - spec.min;
    const knee = span <= 2 || spec.whole ? 1e6 : span / (span <= 8 ? 16 : 64);
    const length = Math.log1p(span / knee);
    return {
        value: (position) => Number((spec.min + knee * Math.expm1(position * length)).toFixed(3)),
        position: (value) => clamp(Math.log1p((value - spec.min) / knee) / length, 0, 1),
    };
}

/** Null for what is no list. */
export function listItems(text) {
    return text.startsWith('[') ? text.slice(1, -1).match(/\{by_gain: \{[^}]*\}\}|[^,\s][^,]*/g) : null;
}

/** Whether a number or a curve is in sigma. A list goes by its first item. */
export function inSigma(text) {
    return (listItems(text)?.[0] ?? text).includes('sigma');
}
