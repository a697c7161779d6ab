// The list of stages beside the picture.

import {Control} from './control.js';
import {byId, element, formatMs} from './dom.js';

function explain(node, title, ...sentences) {
    node.onpointerenter = () =>
        byId('help').replaceChildren(element('b', {}, title), ' ', sentences.join(' '));
    node.addEventListener('focusin', node.onpointerenter);
}

function limits(spec) {
    if (spec.flag || spec.choices.length) return `Default ${spec.initial}.`;
    if (spec.rectangle) return 'Type it as [x, y, width, height], or none.';
    if (spec.size) return 'Type it as 960x540, or none.';
    const range = `${spec.min} to ${spec.max} ${spec.unit}`.trim();
    const list = spec.list_length ? ', or a list as [6, 4]' : '';
    const forms = spec.whole ? '' : ` Also takes a curve as {by_gain: {1: A, 8: B}}${list}.`;
    return `${range}; default ${spec.initial}.${forms}`;
}

class Card {
    controls;
    #chain;
    #id;
    #enabled;
    #up;
    #down;
    #note = element('span', {className: 'note dim grow name'});
    #time = element('span', {className: 'time dim'});

    constructor(chain, {id, type}, sigma) {
        this.#chain = chain;
        this.#id = id;
        const {summary, table} = chain.type(type);
        const button = (text, title, onclick) =>
            element('button', {className: 'plain', title, ariaLabel: `${title}: ${id}`, onclick}, text);
        this.#enabled = element('input', {type: 'checkbox'});
        this.#enabled.onchange = () => chain.enable(id, this.#enabled.checked);
        this.#up = button('↑', 'Move earlier', () => chain.move(id, -1));
        this.#down = button('↓', 'Move later', () => chain.move(id, 1));
        const head = element('div', {className: 'head'},
            element('label', {title: 'Untick to disable the stage. It keeps its values'},
                this.#enabled, element('b', {className: 'name'}, id)),
            this.#note, this.#time, this.#up, this.#down, button('×', 'Remove', () => chain.remove(id)));
        explain(head, type, summary);

        this.controls = table.map((spec) => {
            const plane = spec.name === 'chroma' ? 'chroma' : 'luma';
            const control = new Control(chain, id, spec, () => sigma(plane));
            explain(control.node, `${id}.${spec.name}`, spec.help, limits(spec));
            return control;
        });
        this.node = element('section', {className: 'stage'}, head, ...this.controls.map(({node}) => node));
        this.node.dataset.id = id;
    }

    update() {
        const stage = this.#chain.stage(this.#id);
        this.#enabled.checked = stage.enabled;
        this.node.classList.toggle('disabled', !stage.enabled);
        const type = stage.id === stage.type ? '' : stage.type;
        this.#note.textContent = stage.enabled ? type : 'disabled';
        this.#up.disabled = stage === this.#chain.stages[0];
        this.#down.disabled = stage === this.#chain.stages.at(-1);
        for (const control of this.controls) control.update();
    }

    showTime(times) {
        const time = times.find(({id}) => id === this.#id);
        this.#time.textContent = time ? formatMs(time.time_ms) : '';
    }
}

export class StageList {
    #chain;
    #cards = new Map();
    #noise;
    /** The sigma that `noise:` states, if it is a number. */
    statedSigma = null;

    constructor(chain) {
        this.#chain = chain;
    }

    get controls() { return [...this.#cards.values()].flatMap((card) => card.controls); }

    /** Cards are kept while their stages are, so that a drag or the focus survives a change. */
    update() {
        const sigma = (plane) => Math.max(this.statedSigma ?? this.#noise?.[plane].sigma[3] ?? 1, 0.5);
        const before = this.controls;
        this.#cards = new Map(this.#chain.stages.map((stage) => {
            const key = `${stage.type} ${stage.id}`;
            return [key, this.#cards.get(key) ?? new Card(this.#chain, stage, sigma)];
        }));
        const kept = new Set(this.controls);
        for (const control of before) if (!kept.has(control)) control.forget();
        const list = byId('stages');
        const nodes = [...this.#cards.values()].map(({node}) => node);
        if (nodes.length !== list.children.length || nodes.some((node, i) => node !== list.children[i])) {
            const focused = document.activeElement;
            list.replaceChildren(...nodes);
            focused.focus();
        }
        for (const card of this.#cards.values()) card.update();
    }

    showPicture({noise}) { this.#noise = noise; }

    showTimes(times) {
        for (const card of this.#cards.values()) card.showTime(times);
    }
}
