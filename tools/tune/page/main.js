// Makes the page's parts and joins them.

import {call, CallError} from './api.js';
import {Chain} from './chain.js';
import {byId, same, setPath, setPressed, setSlider, showAlert} from './dom.js';
import {bindDraft} from './draft.js';
import {bindFile} from './file.js';
import {bindKeys} from './keys.js';
import {LivePlayer} from './live.js';
import {Player} from './player.js';
import {Plots} from './plots.js';
import {StageList} from './stages.js';
import {Viewer} from './viewer.js';

const WATCH_MS = 1000;

function showFormat(session, picture = session) {
    if (!session.width) return;
    const {gain} = picture;
    const sizes = new Set([session, picture].map(({width, height}) => `${width}×${height}`));
    byId('format').textContent = [
        [...sizes].join(' → '),
        `${Number(session.fps.toFixed(2))} fps`,
        `${session.matrix} ${session.full_range ? 'full' : 'limited'}`,
        ...(gain ? [`gain ${gain.toFixed(2)}`] : []),
    ].join(' · ');
}

function showStatus(state, text) {
    const status = byId('status');
    if (state === 'failed') showAlert(text);
    else if (status.dataset.state === 'failed') showAlert('');
    status.dataset.state = state;
    status.textContent = state === 'failed' ? 'Failed: the picture is out of date' : text;
}

/** Calls `changed` whenever the file's `noise:` differs from `known`, or the file becomes unreadable. */
async function watchNoise(known, changed) {
    // The user hears of a stopped server at the next action.
    const noise = document.hidden ? known : await call('noise').catch(() => known);
    if (!same(noise, known)) changed(noise);
    setTimeout(watchNoise, WATCH_MS, noise, changed);
}

function bindViewer(viewer) {
    for (const button of byId('views').children)
        button.onclick = () => viewer.set({view: button.dataset.value});
    for (const button of byId('planes').children)
        button.onclick = () => viewer.set({plane: button.dataset.value});
    byId('boost').onchange = ({target}) => viewer.set({boost: Number(target.value)});
    byId('zoom-in').onclick = () => viewer.zoomBy(1);
    byId('zoom-out').onclick = () => viewer.zoomBy(-1);
    byId('zoom').onclick = () => viewer.zoomTo(1);
    byId('fit').onclick = () => viewer.zoomTo(null);
    byId('show-plots').onclick = ({target}) => {
        byId('plots').hidden = !byId('plots').hidden;
        setPressed(target, !byId('plots').hidden);
    };
}

function bindPlayer(session, player) {
    byId('seek').max = session.frames - 1;
    byId('seek').oninput = ({target}) => player.seek(target.valueAsNumber);
    byId('back').onclick = () => player.seek(player.frame - 1);
    byId('forward').onclick = () => player.seek(player.frame + 1);
    byId('play').onclick = () => player.toggle();
}

/** A list whose entries are commands. */
function bindMenu(id, title, entries, choose) {
    const menu = byId(id);
    menu.append(new Option(title, ''), ...entries.map(({name}) => new Option(name)));
    menu.onchange = () => {
        const entry = entries[menu.selectedIndex - 1];
        menu.selectedIndex = 0;
        menu.blur();
        choose(entry);
    };
}

function bindChain(session, chain) {
    bindMenu('add', 'Add stage', session.types, async ({name}) => {
        await chain.add(name);
        byId('stages').lastChild.scrollIntoView({block: 'nearest'});
    });
    bindMenu('preset', 'Preset', session.presets, ({stages}) => chain.replace(stages));
    byId('undo').onclick = () => chain.undo();
    byId('redo').onclick = () => chain.redo();
}

/** Lists the stages whose output can be shown, and returns the chosen one's id, or "" for the whole chain. */
function updateTap(chain) {
    const tap = byId('tap');
    const ids = chain.active().map(({id}) => id);
    const chosen = ids.includes(tap.value) ? tap.value : '';
    tap.replaceChildren(new Option('Whole chain', ''), ...ids.map((id) => new Option(`Up to ${id}`, id)));
    tap.value = chosen;
    return chosen;
}

/** Nothing is rendered or edited before this ends, since the draft would replace both picture and edit. */
async function showStages(session, chain, list) {
    chain.addEventListener('change', () => list.update());
    list.update();
    if (session.live) return; // The daemon holds the edits.
    byId('stages').inert = true;
    await bindDraft(session, chain, list).catch((error) => showAlert(error.message));
    byId('stages').inert = false;
}

async function start([session, noise]) {
    const chain = new Chain(session);
    const viewer = new Viewer(session);
    const plots = new Plots(session);
    const list = new StageList(chain);
    const player = new (session.live ? LivePlayer : Player)(session, chain, {
        status(state, text) {
            if (state !== 'exact' || !noise.problem) showStatus(state, text);
            else showStatus('failed', `The picture uses the last noise that could be read. ${noise.problem}`);
        },
        times(times) {
            plots.showTimes(times);
            list.showTimes(times);
        },
        picture(picture) {
            viewer.show(picture);
            plots.show(picture);
            list.showPicture(picture);
            showFormat(session, picture);
        },
        source(sigma) {
            plots.showSource(session);
            list.statedSigma = sigma;
            const before = chain.input;
            chain.input = `${session.width}x${session.height}`;
            if (chain.input !== before) list.update();
        },
        moved() {
            byId('play').textContent = player.playing ? 'Pause' : 'Play';
            if (session.live) return;
            setSlider(byId('seek'), player.frame);
            byId('position').textContent = `frame ${player.frame + 1} / ${session.frames}`;
        },
    });
    let shownTap = '';
    function update() {
        const tap = updateTap(chain);
        player.show(chain.active(tap), chain.active());
        if (tap !== shownTap) viewer.set({tap: shownTap = tap});
        byId('undo').disabled = !chain.canUndo;
        byId('redo').disabled = !chain.canRedo;
    }

    setPath(byId('clip'), session.clip);
    showFormat(session);
    await showStages(session, chain, list);
    bindViewer(viewer);
    bindPlayer(session, player);
    bindChain(session, chain);
    bindKeys({viewer, player, chain, save: bindFile(session, chain, list)});
    byId('tap').onchange = update;
    chain.addEventListener('change', update);
    update();
    if (session.live) return;
    list.statedSigma = noise.sigma;
    watchNoise(noise, (next) => {
        noise = next;
        list.statedSigma = noise.sigma;
        player.refresh();
    });
}

addEventListener('unhandledrejection', (event) => {
    showAlert(event.reason.message);
    if (event.reason instanceof CallError) event.preventDefault();
});
byId('alert').lastChild.onclick = () => showAlert('');
byId('show-keys').onclick = () => byId('keys').showModal();
for (const button of document.querySelectorAll('dialog .close'))
    button.onclick = () => button.closest('dialog').close();
Promise.all([call('session'), call('noise')]).then(start);
