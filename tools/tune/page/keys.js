// The keyboard. One table both acts and is listed.

import {byId, element} from './dom.js';

function shortcuts({viewer, player, chain, save}) {
    const each = (option, values) => Object.fromEntries(
        Object.entries(values).map(([key, value]) => [key, () => viewer.set({[option]: value})]));
    const zoomIn = () => viewer.zoomBy(1);
    return [
        ['B, held', 'Show the input', {b: () => viewer.set({held: true})}],
        ['1 2 3 4', 'Split, after, before, what was removed',
            each('view', {1: 'split', 2: 'after', 3: 'before', 4: 'removed'})],
        ['C Y U V', 'Colour, or one plane', each('plane', {c: 'colour', y: 'y', u: 'u', v: 'v'})],
        ['+ −, wheel', 'Zoom; drag to pan', {'+': zoomIn, '=': zoomIn, '-': () => viewer.zoomBy(-1)}],
        ['F Z', 'Fit the picture, or show it at 100 %',
            {f: () => viewer.zoomTo(null), z: () => viewer.zoomTo(1)}],
        ['Double click', 'Go to 400 % there, or fit again', {}],
        ['← →, also , .', 'Step by one frame', {
            'arrowleft': () => player.seek(player.frame - 1),
            'arrowright': () => player.seek(player.frame + 1),
            ',': () => player.seek(player.frame - 1),
            '.': () => player.seek(player.frame + 1),
        }],
        ['Home End', 'The first or the last frame',
            {home: () => player.seek(0), end: () => player.seek(Infinity)}],
        ['Space', 'Play or pause', {' ': () => player.toggle()}],
        ['P', 'Show or hide the plots', {p: () => byId('show-plots').click()}],
        ['Ctrl+Z', 'Undo', {'ctrl+z': () => chain.undo()}],
        ['Ctrl+Shift+Z', 'Redo', {'ctrl+shift+z': () => chain.redo(), 'ctrl+y': () => chain.redo()}],
        ['Ctrl+S', 'Save', {'ctrl+s': save}],
        ['?', 'This list', {'?': () => byId('keys').showModal()}],
    ];
}

/**
 * Whether the control that has the focus needs this key itself. One that got the focus by a click does not:
 * the user is still looking at the picture, and would change a value unawares.
 */
function belongsTo(target, key, clicked) {
    if (target.matches('input[type="text"]')) return key !== 'ctrl+s';
    if (clicked) return false;
    if (target.matches('input[type="range"], select, #divider')) return key.startsWith('arrow');
    return key === ' ' && target.matches('button, input');
}

export function bindKeys(parts) {
    const table = shortcuts(parts);
    const actions = new Map(table.flatMap(([, , keys]) => Object.entries(keys)));
    byId('keys').querySelector('dl').append(
        ...table.flatMap(([keys, meaning]) => [element('dt', {}, keys), element('dd', {}, meaning)]));

    let clicked = null;
    addEventListener('pointerdown', ({target}) => {
        clicked = target.closest('label')?.control ?? target.closest('button, input, select, #divider');
    }, true);
    addEventListener('keydown', (event) => {
        if (event.key === 'Tab') clicked = null;
        const prefix = event.ctrlKey || event.metaKey ? `ctrl+${event.shiftKey ? 'shift+' : ''}` : '';
        const key = prefix + event.key.toLowerCase();
        if (event.altKey || !actions.has(key) || document.querySelector('dialog[open]')) return;
        if (belongsTo(event.target, key, event.target === clicked)) return;
        event.preventDefault();
        event.stopPropagation();
        actions.get(key)();
    }, true);
    const release = () => parts.viewer.set({held: false});
    addEventListener('keyup', (event) => event.key.toLowerCase() === 'b' && release());
    addEventListener('blur', release);
    // Otherwise Space would press the button that was clicked last.
    addEventListener('click', (event) => {
        if (event.detail) event.target.closest('button, [type="checkbox"]')?.blur();
    });
}
