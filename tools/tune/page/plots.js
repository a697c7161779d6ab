// The figures under the picture.

import {byId, element, formatMs, showAlert, svg} from './dom.js';

const PLANES = ['chroma', 'luma'];
// The bands of isp/noise/profile.h from coarse to fine. Those at half size interleave with the others.
const BAND_ORDER = [4, 5, 0, 6, 1, 7, 2, 3];

/** Round values from 0 to at least `most`. */
function ticks(most) {
    const power = 10 ** Math.floor(Math.log10(most / 4));
    const step = power * [1, 2, 5, 10].find((factor) => 4 * factor * power >= most * 0.999);
    return Array.from({length: Math.ceil(most / step) + 1}, (_, i) => Number((i * step).toPrecision(3)));
}

const text = (x, y, anchor, content, more = {}) =>
    svg('text', {x, y, 'text-anchor': anchor, ...more}, content);
const line = (x1, y1, x2, y2, kind = 'grid') => svg('line', {x1, y1, x2, y2, class: kind});

/** One curve for each plane, over evenly spaced places, of which `labels` names some. */
function drawCurves(node, curves, {labels, xTitle, yTitle, mark}) {
    const {width, height} = node.getBoundingClientRect();
    const [left, right, top, bottom] = [36, width - 8, 7, height - 28];
    const levels = ticks(Math.max(...curves.flat(), 1));
    const x = (i) => left + (right - left) * (i + 0.5) / labels.length;
    const y = (value) => Math.round(bottom - (bottom - top) * value / levels.at(-1)) + 0.5;
    node.replaceChildren(
        ...levels.flatMap((level) =>
            [line(left, y(level), right, y(level)), text(left - 5, y(level), 'end', level)]),
        ...labels.map((label, i) => text(x(i), bottom + 10, 'middle', label)),
        text((left + right) / 2, height - 6, 'middle', xTitle),
        text(-(top + bottom) / 2, 5, 'middle', yTitle, {transform: 'rotate(-90)'}),
        ...(mark ? [line(left, y(mark), right, y(mark), 'mark')] : []),
        ...curves.map((curve, plane) => svg('g', {class: PLANES[plane]},
            svg('polyline', {points: curve.map((value, i) => `${x(i)},${y(value)}`).join(' ')}),
            ...curve.map((value, i) =>
                svg('circle', {cx: x(i), cy: y(value), r: 2.5}, svg('title', {}, value.toFixed(2)))))));
}

function drawNoise(noise) {
    if (!noise) {
        for (const id of ['brightness', 'scale'])
            byId(id).replaceChildren(text('50%', '45%', 'middle', 'Unknown, as no strength is in sigma'));
        return;
    }
    drawCurves(byId('brightness'), PLANES.map((plane) => noise[plane].sigma), {
        labels: ['16', '', '80', '', '144', '', '208', ''],
        xTitle: 'luma, code values',
        yTitle: 'sigma, codes',
    });
    drawCurves(byId('scale'), PLANES.map((plane) => BAND_ORDER.map((band) => noise[plane].bands[band])), {
        labels: ['coarse', '', '', '', '', '', '', 'fine'],
        xTitle: 'frequency band',
        yTitle: '× white noise',
        mark: 1,
    });
}

/** Each stage's bar starts where the last one ends, so the budget's line shows which stage overruns it. */
function drawTimes(times, budget) {
    const node = byId('times');
    const total = times.reduce((sum, {time_ms: ms}) => sum + ms, 0);
    byId('total').textContent = formatMs(total);
    byId('total').classList.toggle('bad', total > budget);

    const {width, height} = node.getBoundingClientRect();
    const letters = Math.min(Math.max(8, ...times.map(({id}) => id.length)), 16);
    const [left, right, bottom] = [6.5 * letters + 8, width - 58, height - 16];
    const levels = ticks(Math.max(total, budget));
    const x = (ms) => Math.round(left + (right - left) * ms / levels.at(-1)) + 0.5;
    const pitch = Math.min((bottom - 4) / times.length, 26);
    let end = 0;
    const bars = times.flatMap(({id, time_ms: ms}, i) => {
        const start = end;
        const y = 4 + pitch * (i + 0.5);
        end += ms;
        const bar = svg('rect', {
            class: end > budget ? 'bad' : 'chroma',
            x: x(start), y: y - 0.3 * pitch, width: Math.max(x(end) - x(start), 1), height: 0.6 * pitch,
        }, svg('title', {}, `${id}: ${formatMs(ms)}`));
        // Ids tend to differ at their ends.
        const name = id.length > letters ? `${id.slice(0, 9)}…${id.slice(-6)}` : id;
        return [bar, text(0, y, 'start', name), text(width, y, 'end', formatMs(ms))];
    });
    node.replaceChildren(
        ...levels.flatMap((level) =>
            [line(x(level), 4, x(level), bottom), text(x(level), bottom + 9, 'middle', level)]),
        text(width, bottom + 9, 'end', 'ms'), ...bars, line(x(budget), 0, x(budget), bottom, 'mark'));
}

function drawScores(scores) {
    const row = (tag, ...cells) => element('tr', {}, ...cells.map((cell) => element(tag, {}, cell)));
    if (!scores) {
        byId('scores').replaceChildren(row('th', 'It lacks this frame.'));
        return;
    }
    const psnr = (score) => score.psnr_db?.toFixed(2) ?? '∞';
    const ssim = (score) => score.ssim?.toFixed(4) ?? '–';
    byId('scores').replaceChildren(
        row('th', '', 'PSNR, dB', 'SSIM'),
        ...['Y', 'U', 'V', 'all'].map((name, i) =>
            row('td', name, psnr(scores.output[i]), ssim(scores.output[i]))),
        row('th', 'all, before', psnr(scores.input[3]), ssim(scores.input[3])));
}

/** NaN unless all the text is a number of at least 0.01, with a decimal point or comma. */
function parseBudget(text) {
    const budget = Number(text.replace(',', '.'));
    return budget >= 0.01 && Number.isFinite(budget) ? budget : NaN;
}

export class Plots {
    #picture;
    #times = [];
    #budget;
    #stated;

    constructor(session) {
        this.#budget = this.#stated = session.budget_ms;
        const field = byId('budget');
        const showBudget = () => {
            field.value = Number(this.#budget.toFixed(2));
            field.ariaInvalid = 'false';
        };
        let entered = this.#budget;
        field.oninput = () => {
            const budget = parseBudget(field.value);
            field.ariaInvalid = String(!budget);
            this.#budget = budget || entered;
            this.#draw();
        };
        field.onchange = () => {
            if (!parseBudget(field.value))
                showAlert(`The budget takes milliseconds from 0.01 up, as 16.7, and not '${field.value}'.`);
            entered = this.#budget;
            showBudget();
        };
        field.addEventListener('keydown', ({key}) => key === 'Enter' && field.blur());
        showBudget();
        this.showSource(session);
        byId('quality').hidden = !session.reference;
        byId('quality').title = session.reference;
        new ResizeObserver(() => this.#draw()).observe(byId('plots'));
    }

    /** A daemon may come back with another device or rate. */
    showSource({device, budget_ms: budget}) {
        byId('device').textContent = byId('device').title = `on ${device}`;
        if (budget === this.#stated) return;
        this.#budget = this.#stated = budget;
        byId('budget').onchange();
    }

    show(picture) {
        this.#picture = picture;
        this.#draw();
    }

    showTimes(times) {
        this.#times = times;
        byId('plots').style.setProperty('--rows', times.length);
        this.#draw();
    }

    #draw() {
        if (!this.#picture || byId('plots').hidden) return;
        drawNoise(this.#picture.noise);
        drawTimes(this.#times, this.#budget);
        drawScores(this.#picture.scores);
    }
}
