// The picture: its views, the divider, zoom and pan. Lengths are in the screen's own pixels.

import {difference, drawColour, drawPlane, planeLayout} from './convert.js';
import {byId, clamp, setPressed} from './dom.js';

const ZOOMS = [1 / 16, 1 / 8, 1 / 4, 1 / 2, 1, 2, 3, 4, 6, 8, 12, 16, 24, 32];
// A touchpad sends many small steps, and a wheel's notch is about this long.
const WHEEL_NOTCH = 50;

function onDrag(node, move) {
    node.onpointerdown = (down) => {
        if (down.button !== 0) return;
        let last = down;
        node.setPointerCapture(down.pointerId);
        node.onlostpointercapture = () => { node.onpointermove = null; };
        node.onpointermove = (event) => {
            move(event, last);
            last = event;
        };
    };
}

export class Viewer {
    #session;
    #canvas = byId('canvas');
    #image;
    #layers = new Map();
    #picture;
    #options = {view: 'split', plane: 'colour', boost: 4, held: false, tap: ''};
    #split = 0.5;
    #zoom = null; // Null fits the picture.
    #centre;
    #pointer = null;
    #wheel = 0;

    constructor(session) {
        this.#session = session;
        this.#resize(session);
        new ResizeObserver(() => this.#draw()).observe(this.#canvas);

        onDrag(this.#canvas, (event, last) => this.#pan(this.#point(event), this.#point(last)));
        const divider = byId('divider');
        onDrag(divider, (event) => this.#divide(this.#point(event).x / this.#canvas.width));
        divider.onkeydown = (event) => {
            const step = {ArrowLeft: -0.02, ArrowRight: 0.02}[event.key];
            if (step) this.#divide(this.#split + step);
        };
        const viewer = byId('viewer');
        viewer.addEventListener('wheel', (event) => this.#turnWheel(event), {passive: false});
        viewer.onpointermove = (event) => this.#probe(this.#point(event));
        viewer.onpointerleave = () => this.#probe(null);
        this.#canvas.ondblclick = (event) => this.zoomTo(this.#zoom ? null : 4, this.#point(event));
    }

    show(picture) {
        if (picture.width !== this.#image.width || picture.height !== this.#image.height)
            this.#resize(picture);
        this.#picture = picture;
        this.#draw();
    }

    set(options) {
        Object.assign(this.#options, options);
        this.#draw();
    }

    /** Keeps the sample under `point` where it is. */
    zoomTo(zoom, point = {x: this.#canvas.width / 2, y: this.#canvas.height / 2}) {
        const {scale, left, top} = this.#placement();
        this.#zoom = zoom;
        if (zoom) {
            this.#centre = {
                x: (point.x - left) / scale - (point.x - this.#canvas.width / 2) / zoom,
                y: (point.y - top) / scale - (point.y - this.#canvas.height / 2) / zoom,
            };
        }
        this.#draw();
    }

    zoomBy(direction, point) {
        const {scale} = this.#placement();
        const next =
            direction > 0 ? ZOOMS.find((zoom) => zoom > scale) : ZOOMS.findLast((zoom) => zoom < scale);
        if (next) this.zoomTo(next, point);
    }

    #resize({width, height}) {
        this.#image = new ImageData(width || 1, height || 1); // A daemon may have no size yet.
        this.#centre = {x: width / 2, y: height / 2};
        this.#layers.clear();
    }

    #turnWheel(event) {
        if (event.target.closest('#alert')) return;
        event.preventDefault();
        this.#wheel += event.deltaMode ? WHEEL_NOTCH * event.deltaY : event.deltaY;
        if (Math.abs(this.#wheel) < WHEEL_NOTCH) return;
        this.zoomBy(-this.#wheel, this.#point(event));
        this.#wheel = 0;
    }

    #pan(to, from) {
        const {scale} = this.#placement();
        this.#centre.x -= (to.x - from.x) / scale;
        this.#centre.y -= (to.y - from.y) / scale;
        this.#draw();
    }

    #divide(share) {
        this.#split = clamp(share, 0, 1);
        this.#draw();
    }

    #point(event) {
        const {left, top} = this.#canvas.getBoundingClientRect();
        return {x: (event.clientX - left) * devicePixelRatio, y: (event.clientY - top) * devicePixelRatio};
    }

    /** Also keeps the picture in sight. From 100 % up, every sample is equally large. */
    #placement() {
        const {width, height} = this.#image;
        const fit = Math.min(this.#canvas.width / width, this.#canvas.height / height);
        const scale = this.#zoom ?? (fit < 1 ? fit : Math.floor(fit));
        const place = (axis, length, room) => {
            const half = Math.min(room / scale, length) / 2;
            this.#centre[axis] = clamp(this.#centre[axis], half, length - half);
            return Math.round(room / 2 - this.#centre[axis] * scale);
        };
        const room = this.#canvas;
        return {scale, left: place('x', width, room.width), top: place('y', height, room.height)};
    }

    /** Converts "input", "output" or "removed" only when it has changed. */
    #layer(name) {
        const {input, output} = this.#picture;
        const {plane, boost} = this.#options;
        const {width, height} = this.#image;
        const layer = this.#layers.get(name) ?? {canvas: new OffscreenCanvas(width, height)};
        this.#layers.set(name, layer);
        const key = [name === 'input' ? input : output, plane, boost];
        if (!key.every((part, i) => part === layer.key?.[i])) {
            const removed = name === 'removed';
            const planes = removed ? difference(input, output, boost) : this.#picture[name];
            const colours = removed ? {...this.#session, full_range: true} : this.#session;
            if (plane !== 'colour') drawPlane(this.#image, planes, plane);
            else drawColour(this.#image, planes, colours);
            layer.canvas.getContext('2d').putImageData(this.#image, 0, 0);
            layer.key = key;
        }
        return layer.canvas;
    }

    #draw() {
        const canvas = this.#canvas;
        const box = canvas.getBoundingClientRect();
        canvas.width = Math.max(Math.round(box.width * devicePixelRatio), 1);
        canvas.height = Math.max(Math.round(box.height * devicePixelRatio), 1);
        const view = this.#options.held ? 'before' : this.#options.view;
        const {scale, left, top} = this.#placement();
        this.#label(view, scale);
        if (!this.#picture) return;

        const context = canvas.getContext('2d');
        context.imageSmoothingEnabled = scale < 1;
        const {width, height} = this.#image;
        const paint = (name) =>
            context.drawImage(this.#layer(name), left, top, width * scale, height * scale);
        paint({before: 'input', removed: 'removed'}[view] ?? 'output');
        if (view === 'split') {
            context.rect(0, 0, Math.round(this.#split * canvas.width), canvas.height);
            context.clip();
            paint('input');
        }
        this.#probe(this.#pointer);
    }

    #label(view, scale) {
        const {plane, boost, tap} = this.#options;
        for (const button of byId('views').children) setPressed(button, button.dataset.value === view);
        for (const button of byId('planes').children) setPressed(button, button.dataset.value === plane);
        setPressed(byId('fit'), !this.#zoom);
        byId('zoom').textContent = `${Math.round(100 * scale)} %`;
        byId('boost').hidden = this.#options.view !== 'removed';
        const divider = byId('divider');
        divider.hidden = view !== 'split';
        divider.style.left = `${100 * this.#split}%`;
        divider.ariaValueNow = Math.round(100 * this.#split);
        byId('left-tag').textContent = view === 'split' || view === 'before' ? 'Before' : '';
        const removed = `Removed${tap && ` up to ${tap}`}, ×${boost}`;
        byId('right-tag').textContent = {before: '', removed}[view] ?? `After ${tap}`.trim();
    }

    /** Tells the code values under the pointer. */
    #probe(point) {
        this.#pointer = point;
        byId('probe').textContent = '';
        if (!point || !this.#picture) return;
        const {width, height} = this.#image;
        const {scale, left, top} = this.#placement();
        const x = Math.floor((point.x - left) / scale);
        const y = Math.floor((point.y - top) / scale);
        if (x < 0 || y < 0 || x >= width || y >= height) return;
        const layout = planeLayout(this.#image);
        const chroma = (y >> 1) * layout.halfWidth + (x >> 1);
        const {input, output} = this.#picture;
        const values = [['Y', y * width + x], ['U', layout.u + chroma], ['V', layout.v + chroma]]
            .map(([name, i]) => `${name} ${input[i]} → ${output[i]}`);
        byId('probe').textContent = [`${x}, ${y}`, ...values].join('   ');
    }
}
