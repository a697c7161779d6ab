// Saving the configuration, and showing it to be copied.

import {call} from './api.js';
import {byId, setPath, showAlert} from './dom.js';

/** The key `chain` without the server's help. What is only typed is unchecked, so it becomes a comment. */
function printChain(chain) {
    const lines = chain.all().flatMap(({type, id, enabled, params}) => [
        `  - ${type}:`,
        ...(id === type ? [] : [`      id: "${id}"`]),
        ...(enabled ? [] : ['      enabled: false']),
        ...chain.type(type).table.map(({name}) => {
            const typed = chain.typed.get(`${id}.${name}`);
            return `      ${name}: ${params[name]}${typed ? `  # typed: ${typed}` : ''}`;
        }),
    ]);
    return `${[lines.length ? 'chain:' : 'chain: []', ...lines].join('\n')}\n`;
}

/** Returns the function that saves. */
export function bindFile(session, chain, list) {
    const dialog = byId('yaml');
    const area = dialog.querySelector('textarea');
    const note = dialog.querySelector('footer span');
    const name = session.saves_to || session.config;
    let written = false;

    function showDialog(title, text, advice) {
        dialog.querySelector('h2').textContent = title;
        area.value = text;
        note.textContent = advice;
        dialog.showModal();
    }

    function showChain(error) {
        const kept = session.live ? '' : ' The edits also stay in this browser.';
        showDialog('The chain alone', printChain(chain),
            `${error.message} Copy this over the chain in your file.${kept}`);
    }

    async function showYaml() {
        const advice = session.saves_to ? '' : 'To save from this page, start ungrain tune with -o FILE.';
        await call('yaml', {stages: chain.all()}).then(
            ({text}) => showDialog('The configuration as it would be saved', text, advice), showChain);
    }

    async function save() {
        try {
            // A value that is still being typed counts.
            document.activeElement.blur();
            for (const control of list.controls) await control.commit();
            if (!session.saves_to) return await showYaml();
            await chain.save();
        } catch (error) {
            return explain(error);
        }
        written = true;
        showAlert('');
        update();
    }

    function explain(error) {
        // A later run on this port refuses the old token.
        if (error.status === 0 || error.status === 403) return showChain(error);
        if (session.live && error.status === 500)
            return showAlert(`Not saved: ${error.message}. Your edits stay in the daemon.`, {YAML: showYaml});
        if (error.status !== 409) return showAlert(`Not saved: ${error.message}`);
        showAlert(`Not saved: ${error.message}. Load it; Undo then brings yours back, to be saved over it.`,
            {'Load it': async () => chain.load((await call('session')).saved)});
    }

    function update() {
        byId('dirty').textContent = chain.dirty ? 'edited' : written && !chain.unsaved ? 'saved' : '';
        document.title = `${chain.unsaved ? '• ' : ''}${name} – ungrain tune`;
    }

    setPath(byId('file'), name);
    byId('save').onclick = save;
    byId('show-yaml').onclick = showYaml;
    byId('copy').onclick = () => {
        area.select();
        navigator.clipboard.writeText(area.value).then(
            () => { note.textContent = 'Copied.'; },
            () => { note.textContent = 'Press Ctrl+C to copy.'; });
    };
    if (!session.live) addEventListener('beforeunload', (event) => chain.unsaved && event.preventDefault());
    for (const type of ['change', 'typed']) chain.addEventListener(type, update);
    update();
    return save;
}
