// The player's part on a running daemon: it shows the daemon's frames, and keeps the two chains alike.

import {call, render} from './api.js';
import {plain} from './chain.js';
import {byteCount} from './convert.js';
import {byId, formatMs, same, setPath, showAlert, sleep} from './dom.js';

// Each picture costs the daemon two copies of a frame, so a fast link does not get them all.
const PICTURE_MS = 1000 / 15;
const IDLE_MS = 500;

export class LivePlayer {
    frame = 0;
    playing = true;
    #session;
    #chain;
    #listener;
    #running; // The daemon's stages, as it last stated them.
    #sent; // The page's stages, when they were last sent or taken from the daemon.
    #old; // Those that it ran at the start, or that were last saved.
    #steering = false;
    #changes = 0; // Counts finished requests to steer, to tell which replies were under way meanwhile.
    #unsent = false; // The last change did not reach the daemon.
    #refusal = '';
    #stale = true; // Even while paused, a new picture is wanted.
    #shown = []; // When the last pictures came.

    /** The listener is a Player's, and also has source(sigma), for when the session has changed. */
    constructor(session, chain, listener) {
        this.#session = session;
        this.#chain = chain;
        this.#listener = listener;
        this.#running = session.stages;
        this.#sent = chain.all();
        this.#old = plain(session.old);

        for (const id of ['tap', 'seek', 'back']) byId(id).hidden = true;
        byId('position').className = 'grow';
        byId('put-back').hidden = false;
        byId('put-back').onclick = () => this.#putBack();
        chain.addEventListener('saved', () => {
            this.#old = chain.saved;
            this.#showChanged();
        });
        // A browser's own question takes no text of ours, so the offer waits behind it.
        addEventListener('beforeunload', (event) => {
            if (!this.#changed) return;
            event.preventDefault();
            this.#offer();
        });
        if (this.#changed) this.#offer();
        this.#showChanged();
        byId('play').textContent = 'Pause';
        this.#watch();
    }

    /** Sends the chain to the daemon. One request is under way at a time, so a drag builds no queue. */
    async show() {
        if (this.#steering) return;
        this.#steering = true;
        while (!same(this.#sent, this.#chain.all())) {
            const stages = this.#sent = this.#chain.all();
            try {
                this.#running = (await call('steer', {stages})).stages;
                if (this.#refusal) showAlert('');
                [this.#refusal, this.#unsent] = ['', false];
            } catch (error) {
                [this.#refusal, this.#unsent] = ['The last change is not in force', error.status !== 400];
                showAlert(`The daemon has not taken this change: ${error.message}`);
            }
            ++this.#changes;
            this.#stale = true;
            this.#showChanged();
        }
        this.#steering = false;
    }

    /** Any step goes to the daemon's next frame, and stays there. */
    seek() {
        [this.playing, this.#stale] = [false, true];
        this.#listener.moved();
    }

    toggle() {
        this.playing = !this.playing;
        this.#shown = [];
        this.#listener.moved();
    }

    get #changed() { return !same(this.#refusal ? plain(this.#running) : this.#sent, this.#old); }

    #showChanged() { byId('put-back').disabled = !this.#changed; }

    #putBack() { this.#chain.replace(this.#old); }

    #offer() {
        showAlert('The daemon runs with unsaved values, and keeps them until it restarts or reloads.',
            {'Put the old values back': () => this.#putBack()});
    }

    /** Asks for the next picture only when the last has come, so that a slow link only lowers the rate. */
    async #watch() {
        for (let absent = false; ;) {
            const [start, changes] = [performance.now(), this.#changes];
            const picture = (this.playing || this.#stale) && !document.hidden;
            const reply = await render({picture}, 'watch').catch((error) => ({trouble: error.message}));
            const current = changes === this.#changes && !this.#steering;
            if (reply.answers) this.#showDaemon(reply);
            if (reply.answers && absent && this.#unsent) this.#sendAgain();
            else if (reply.answers && current) this.#follow(reply.stages);
            absent = !reply.answers;
            const shows = reply.planes?.length && (this.playing || this.#stale);
            if (shows) this.#present(reply);
            if (shows && current) this.#stale = false;
            this.#showState(reply);
            await sleep(start + (shows ? PICTURE_MS : IDLE_MS) - performance.now());
        }
    }

    #sendAgain() {
        this.#sent = null;
        this.show();
    }

    /** Takes over a chain that the page did not send. */
    #follow(stages) {
        if (same(stages, this.#running)) return;
        const mine = this.#chain.all();
        this.#running = stages;
        this.#sent = plain(stages);
        [this.#refusal, this.#unsent] = ['', false];
        this.#showChanged();
        if (same(mine, this.#sent)) return;
        this.#chain.replace(stages);
        showAlert('The daemon has restarted, or another program has changed its chain. The controls now show '
            + 'what it runs.', {'Send mine again': () => this.#chain.replace(mine)});
    }

    #showDaemon({source, times, sigma, fps, frame_time_ms: ms, dropped_frames: dropped}) {
        Object.assign(this.#session, source);
        setPath(byId('clip'), source.clip);
        this.#listener.source(sigma);
        this.#listener.times(times);
        byId('position').textContent =
            `daemon: ${fps.toFixed(1)} fps · ${formatMs(ms)} a frame · ${dropped} dropped`;
    }

    #present({planes, ...picture}) {
        const length = byteCount(picture);
        const [output, input] = [planes.subarray(0, length), planes.subarray(length)];
        this.#listener.picture({...picture, output, input});
        this.#shown = [...this.#shown.slice(-9), performance.now()];
    }

    #showState({answers, trouble}) {
        byId('notice').textContent = trouble ? `No picture: ${trouble}` : '';
        if (!answers) byId('position').textContent = '';
        if (trouble) this.#shown = [];
        const count = this.#shown.length - 1;
        const rate = 1000 * count / (this.#shown[count] - this.#shown[0]);
        if (trouble) this.#listener.status('waiting', `Waiting for ${answers ? 'frames' : 'the daemon'}`);
        else if (this.#steering) this.#listener.status('working', 'Changing the chain…');
        else if (this.#refusal) this.#listener.status('refused', this.#refusal);
        else if (!this.playing) this.#listener.status('paused', 'Paused; the daemon goes on');
        else this.#listener.status('live', count > 0 ? `Live: ${rate.toFixed(1)} pictures a second` : 'Live');
    }
}
