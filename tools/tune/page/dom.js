// Small helpers for the document. Strings only ever become text nodes, never markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
    const node = Object.assign(document.createElement(tag), properties);
    node.append(...children);
    return node;
}

export function svg(tag, attributes, ...children) {
    const node = document.createElementNS('http://www.w3.org/2000/svg', tag);
    for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
    node.append(...children);
    return node;
}

export function setPressed(button, pressed) {
    button.setAttribute('aria-pressed', pressed);
}

export function setSlider(slider, value) {
    slider.value = value;
    const share = (slider.value - slider.min) / (slider.max - slider.min || 1);
    slider.style.setProperty('--fill', `${100 * share}%`);
}

/** Shows a path so that its folder gives way before its name does. */
export function setPath(node, path) {
    const start = path.lastIndexOf('/') + 1;
    node.title = path;
    node.replaceChildren(...[path.slice(0, start), path.slice(start)].map((part) =>
        element('span', {className: 'name'}, part)));
}

/** Shows a message over the picture, or with none takes it away. `actions` are buttons, by their labels. */
export function showAlert(message, actions = {}) {
    byId('alert').hidden = !message;
    byId('alert').firstChild.textContent = message;
    byId('actions').replaceChildren(...Object.entries(actions).map(([label, act]) => element('button', {
        onclick() {
            showAlert('');
            act();
        },
    }, label)));
}

export const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);
export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
export const formatMs = (ms) => `${ms.toFixed(ms < 1 ? 2 : 1)} ms`;
