// Keeps unsaved edits in the browser, so that they outlast a reload, the tab and the server.

import {call} from './api.js';
import {same, showAlert} from './dom.js';

/**
 * A tab takes its own draft back by itself, and the promise resolves when it is back. One that another tab
 * left is only offered.
 */
export async function bindDraft(session, chain, list) {
    const key = `draft ${session.subject}`;

    function keep() {
        const last = sessionStorage.getItem(key);
        if (chain.unsaved) {
            const {saved, typed} = chain;
            const text = JSON.stringify({saved, stages: chain.all(), typed: Object.fromEntries(typed)});
            sessionStorage.setItem(key, text);
            localStorage.setItem(key, text);
        } else {
            sessionStorage.removeItem(key);
            if (localStorage.getItem(key) === last) localStorage.removeItem(key);
        }
    }

    async function restore(text) {
        const draft = JSON.parse(text);
        // Another release may have written it.
        const check = async (stages) => (await call('check', {stages})).stages;
        chain.load(await check(draft.saved), await check(draft.stages));
        await Promise.all(list.controls.map((control) => control.restore(draft.typed)));
        if (!chain.unsaved && localStorage.getItem(key) === text) localStorage.removeItem(key);
    }

    const isSaved = ({stages, typed}) => same(stages, chain.saved) && same(typed, {});
    let own, left;
    try {
        [own, left] = [sessionStorage.getItem(key), localStorage.getItem(key)];
    } catch {
        return; // The browser forbids storage. It still asks before the page is left.
    }
    for (const type of ['change', 'typed']) chain.addEventListener(type, keep);
    if (own) {
        const discard = () => {
            chain.load(session.saved, session.stages);
            for (const control of list.controls) control.discard();
        };
        await restore(own);
        showAlert('Your unsaved edits are back.', {'Delete them': discard});
    } else if (left && !isSaved(JSON.parse(left))) {
        showAlert('This browser holds edits to this chain that were not saved.',
            {Restore: () => restore(left), 'Delete them': () => localStorage.removeItem(key)});
    }
}
