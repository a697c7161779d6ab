// The sliders of a rectangle or a size. They give even numbers, with which chroma is copied exactly.

import {call} from './api.js';
import {clamp, element, same, setSlider} from './dom.js';

export class PixelSliders {
    #chain;
    #id;
    #spec;
    #sliders;
    #asked;
    #whole; // The size that `none` stands for.

    /** `show` gets the value's text during a drag, and `enter` at its end. */
    constructor(chain, id, spec, show, enter) {
        this.#chain = chain;
        this.#id = id;
        this.#spec = spec;
        const names = spec.rectangle ? ['x', 'y', 'width', 'height'] : ['scale'];
        this.#sliders = names.map((name, i) => element('input', {
            type: 'range',
            ariaLabel: `${id}.${spec.name} ${name}`,
            min: spec.rectangle && i < 2 ? 0 : spec.min,
            step: 2,
            disabled: true,
            oninput: () => show(this.#slid(i)),
            onchange: () => enter(this.#slid(i)),
        }));
        this.nodes =
            names.flatMap((name, i) => [element('span', {className: 'part'}, name), this.#sliders[i]]);
    }

    async update() {
        const {type, params} = this.#chain.stage(this.#id);
        const stages = this.#chain.before(this.#id).filter((stage) => this.#chain.type(stage.type).moves);
        if (this.#spec.size)
            stages.push({type, id: this.#id, params: {...params, [this.#spec.name]: 'none'}});
        const asked = [stages, this.#chain.input];
        if (!same(asked, this.#asked)) {
            this.#asked = asked;
            // The player reports a chain that has no size.
            const whole = await call('size', {stages}).catch(() => null);
            if (this.#asked !== asked || !this.#chain.stage(this.#id)) return;
            this.#whole = whole;
        }
        for (const [i, slider] of this.#sliders.entries()) {
            slider.disabled = !this.#whole;
            if (!this.#whole) continue;
            slider.max = this.#spec.size ? 2 * this.#whole.width : this.#side(i);
            setSlider(slider, this.#numbers()[i]);
        }
    }

    #side(index) { return index % 2 ? this.#whole.height : this.#whole.width; }

    #numbers() {
        const {width, height} = this.#whole;
        const numbers = this.#chain.stage(this.#id).params[this.#spec.name].match(/\d+/g);
        return numbers?.map(Number) ?? (this.#spec.size ? [width, height] : [0, 0, width, height]);
    }

    /** A size keeps its shape. In a rectangle, the other number of the same axis gives way. */
    #slid(index) {
        const {min, max, size} = this.#spec;
        const slider = this.#sliders[index];
        const value = slider.valueAsNumber;
        setSlider(slider, value);
        if (size) {
            const height = 2 * Math.round(value * this.#whole.height / this.#whole.width / 2);
            return [value, height].map((side) => clamp(side, min, max)).join('x');
        }
        const numbers = this.#numbers();
        const other = (index + 2) % 4;
        numbers[index] = Math.min(value, this.#side(index) - this.#sliders[other].min);
        numbers[other] = Math.min(numbers[other], this.#side(index) - numbers[index]);
        return `[${numbers.join(', ')}]`;
    }
}
