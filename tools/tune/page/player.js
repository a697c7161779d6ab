// Keeps the picture up with the chain and the frame that are wanted: quickly at first, and then exactly.

import {render} from './api.js';
import {byteCount} from './convert.js';
import {clamp, same, sleep} from './dom.js';

// A drag gets this long to go on before the way from the clip's start is begun.
const SETTLE_MS = 80;
// The wait after another tab has overtaken a request, so that two do not keep undoing each other's work.
const RIVAL_MS = 1000;

export class Player {
    frame;
    playing = false;
    #session;
    #chain;
    #listener;
    #stages = [];
    #whole = [];
    #timed = null;
    #version = 0;
    #hurrying = false;
    #built = new Set();
    #input = {};

    /** The listener has picture(picture), times(times), status(state, text) and moved(). */
    constructor(session, chain, listener) {
        this.#session = session;
        this.#chain = chain;
        this.#listener = listener;
        // The first frames flatter no temporal stage.
        this.frame = Math.min(session.frames - 1, 15);
    }

    /** The picture is that of `stages`, and the times are those of the `whole` chain. */
    show(stages, whole) {
        if (this.#version && same([stages, whole], [this.#stages, this.#whole])) return;
        this.#stages = stages;
        this.#whole = whole;
        this.#run();
    }

    /** Renders again, for a change that the page did not make. */
    refresh() {
        this.#timed = null;
        this.#run();
    }

    seek(frame) {
        this.frame = clamp(frame, 0, this.#session.frames - 1);
        this.playing = false;
        this.#run();
    }

    toggle() {
        this.playing = !this.playing;
        this.#run();
    }

    /**
     * One quick request is under way at a time, and only the latest wish follows it, so a drag shows pictures
     * and builds no queue. A refinement is not waited for: the server drops it when the next request comes.
     */
    async #run() {
        let version = ++this.#version;
        this.#listener.moved();
        if (this.#hurrying) return;
        try {
            let picture;
            this.#hurrying = true;
            try {
                do {
                    version = this.#version;
                    picture = await this.#hurry();
                } while (version !== this.#version || !picture);
            } finally {
                this.#hurrying = false;
            }
            await this.#proceed(picture, () => version === this.#version);
        } catch (error) {
            if (version !== this.#version) {
                if (!this.#hurrying) this.#run();
                return;
            }
            this.playing = false;
            this.#listener.moved();
            this.#listener.status('failed', error.message);
        }
    }

    async #hurry() {
        const builds = this.#stages.map((stage) => this.#chain.build(stage));
        if (builds.every((build) => this.#built.has(build))) this.#listener.status('working', 'Rendering…');
        else this.#listener.status('compiling', 'Compiling kernels…');
        const reply = await this.#request(this.frame, false);
        if (reply.stale) return null;
        for (const build of builds) this.#built.add(build);
        this.#present(reply);
        return reply;
    }

    /** Refines the picture and then plays, as long as nothing else is wanted. */
    async #proceed(picture, current) {
        let exact = picture.first === 0;
        let due = performance.now();
        if (!exact || !same(this.#timed, this.#whole)) await sleep(SETTLE_MS);
        // A picture of only some stages says nothing of the others' times.
        while (current() && !same(this.#timed, this.#whole))
            if ((await this.#render({stages: this.#whole, frame: this.frame})).stale && current())
                await sleep(RIVAL_MS);
        while (current() && (!exact || this.playing)) {
            const frame = exact ? (this.frame + 1) % this.#session.frames : this.frame;
            const reply = await this.#request(frame, true);
            if (exact && reply.output) {
                due = Math.max(due + 1000 / this.#session.fps, performance.now());
                await sleep(due - performance.now());
            }
            if (!current()) return;
            if (reply.stale) {
                await sleep(RIVAL_MS);
            } else if (reply.output) {
                exact = true;
                this.frame = frame;
                this.#listener.moved();
                this.#present(reply);
            } else if (!exact) {
                this.#showPreview(picture, ` ${Math.floor(100 * reply.done / (frame + 1))} %`);
            }
        }
    }

    async #render(request) {
        const whole = same(request.stages, this.#whole);
        const reply = await render(request);
        if (whole && reply.times) {
            this.#timed = request.stages;
            this.#listener.times(reply.times);
        }
        return reply;
    }

    async #request(frame, exact) {
        // The input comes cropped, turned and scaled as the output is.
        const stages = this.#stages;
        const key = [frame, stages.filter(({type}) => this.#chain.type(type).moves)];
        const known = same(this.#input.key, key) ? this.#input.planes : null;
        const {planes, ...reply} = await this.#render({stages, frame, exact, input: !known});
        if (!planes.length) return reply;
        const length = byteCount(reply);
        this.#input = {key, planes: known ?? planes.subarray(length)};
        return {...reply, output: planes.subarray(0, length), input: this.#input.planes};
    }

    #present(picture) {
        this.#listener.picture(picture);
        if (picture.first === 0) this.#listener.status('exact', 'Exact: history from the first frame');
        else this.#showPreview(picture, '…');
    }

    #showPreview({frame, first}, progress) {
        this.#listener.status('preview', `Preview from ${frame - first + 1} frames, refining${progress}`);
    }
}
