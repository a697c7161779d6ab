// The chain that is being edited, with its history. Every change fires "change", and typing fires "typed",
// and saving "saved".

import {call} from './api.js';
import {clamp, same} from './dom.js';
import {listItems} from './values.js';

/** Stages as the server takes them. */
export const plain = (stages) => stages.map(({type, id, enabled, params}) => ({type, id, enabled, params}));

export class Chain extends EventTarget {
    #types;
    #saved;
    #past = [];
    #future = [];
    #gesture = null;
    #saving = null;
    #typed = new Map();
    /** Differs whenever a daemon's source has another size. */
    input = '';

    constructor(session) {
        super();
        this.#types = session.types;
        this.#saved = plain(session.saved);
        /**
         * Each is {type, id, enabled, params, tails}, where `tails` holds what its lists held before they
         * were cut short. The array is replaced, and never changed.
         */
        this.stages = session.stages;
    }

    get canUndo() { return this.#past.length > 0; }
    get canRedo() { return this.#future.length > 0; }
    get dirty() { return !same(this.all(), this.#saved); }
    get unsaved() { return this.dirty || this.#typed.size > 0; }
    /** The stages that the edits started from. */
    get saved() { return this.#saved; }
    /** By "stage.parameter", the text of each field that is not entered yet, or was refused. */
    get typed() { return this.#typed; }

    type(name) { return this.#types.find((type) => type.name === name); }
    stage(id) { return this.stages.find((stage) => stage.id === id); }

    all() { return plain(this.stages); }

    /** The stages that run, up to the one called `last` if there is one. */
    active(last) {
        const end = this.stages.findIndex((stage) => stage.id === last) + 1 || this.stages.length;
        return plain(this.stages.slice(0, end).filter((stage) => stage.enabled));
    }

    /** The stages that run before the one called `id`. */
    before(id) {
        const earlier = this.stages.slice(0, this.stages.indexOf(this.stage(id)));
        return plain(earlier.filter((stage) => stage.enabled));
    }

    /** Differs between two stages if going from one to the other compiles kernels. */
    build(stage) {
        const fixed = this.type(stage.type).table.filter((spec) => spec.whole || spec.choices.length);
        return [stage.type, ...fixed.map((spec) => stage.params[spec.name])].join();
    }

    /** The changes of one gesture are undone together. */
    replace(stages, gesture = null) {
        if (same(plain(stages), this.all())) return;
        if (!gesture || gesture !== this.#gesture) this.#past.push(this.stages);
        this.#future = [];
        this.#show(stages, gesture);
    }

    /** Goes to `stages`, which were made from `saved`. */
    load(saved, stages = saved) {
        this.#saved = plain(saved);
        this.replace(stages);
        this.#show(this.stages, null);
    }

    /** With null, the field shows the parameter's value again. */
    setTyped(key, text) {
        if (text === (this.#typed.get(key) ?? null)) return;
        if (text === null) this.#typed.delete(key);
        else this.#typed.set(key, text);
        this.dispatchEvent(new Event('typed'));
    }

    undo() { this.#travel(this.#past, this.#future); }
    redo() { this.#travel(this.#future, this.#past); }

    /** For a value that is known to be valid. */
    set(id, name, text, gesture) {
        this.#update(id, this.#changeOf(id, name, text), gesture);
    }

    /** For any text. Throws the parser's message. */
    async enter(id, name, text) {
        const stages = plain([{...this.stage(id), ...this.#changeOf(id, name, text)}]);
        const {stages: [checked]} = await call('check', {stages});
        // This refuses a crop that does not fit the picture.
        if (this.type(checked.type).moves) await call('size', {stages: [...this.before(id), checked]});
        if (this.stage(id)?.type === checked.type) this.set(id, name, checked.params[name]);
    }

    async add(type) {
        const {stages: [stage]} = await call('check', {stages: [{type, id: type, params: {}}]});
        for (let number = 2; this.stage(stage.id); ++number) stage.id = `${type}${number}`;
        this.replace([...this.stages, stage]);
    }

    remove(id) { this.replace(this.stages.filter((stage) => stage.id !== id)); }
    enable(id, enabled) { this.#update(id, {enabled}); }

    move(id, by) {
        const stages = [...this.stages];
        const from = stages.indexOf(this.stage(id));
        stages.splice(clamp(from + by, 0, stages.length - 1), 0, ...stages.splice(from, 1));
        this.replace(stages);
    }

    /** Each save waits for the last, whose result is its base. */
    save() {
        return this.#saving = Promise.allSettled([this.#saving]).then(async () => {
            const stages = this.all();
            await call('save', {stages, base: this.#saved});
            this.#saved = stages;
            this.dispatchEvent(new Event('saved'));
            this.#show(this.stages, null);
        });
    }

    /** A list must stay as long as the parameter that counts its items says. */
    #changeOf(id, name, text) {
        const stage = this.stage(id);
        const params = {...stage.params, [name]: text};
        const tails = {...stage.tails};
        const {table} = this.type(stage.type);
        const {min, max} = table.find((spec) => spec.name === name);
        const length = clamp(Number(text) || min, min, max);
        for (const {name: list} of table.filter((spec) => spec.list_length === name)) {
            const items = listItems(params[list]);
            if (!items) continue;
            const all = tails[list] = [...items, ...(tails[list] ?? []).slice(items.length)];
            params[list] = `[${Array.from({length}, (_, i) => all[i] ?? all.at(-1)).join(', ')}]`;
        }
        return {params, tails};
    }

    #update(id, change, gesture) {
        this.replace(this.stages.map((stage) => (stage.id === id ? {...stage, ...change} : stage)), gesture);
    }

    #travel(from, to) {
        if (!from.length) return;
        to.push(this.stages);
        this.#show(from.pop(), null);
    }

    #show(stages, gesture) {
        this.stages = stages;
        this.#gesture = gesture;
        this.dispatchEvent(new Event('change'));
    }
}
