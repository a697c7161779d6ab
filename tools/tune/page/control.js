// The controls of one parameter, made from its row of the stage's table.

import {clamp, element, setSlider} from './dom.js';
import {PixelSliders} from './pixels.js';
import {inSigma, parseAmount, printAmount, sliderScale} from './values.js';

const STEPS = 500;
const SHORT_UNITS =
    {'code values': 'codes', 'samples': 'px', 'RGB levels': 'levels', 'strength squared': 'str²'};

export class Control {
    #chain;
    #id;
    #spec;
    #key;
    #shown;
    #entering;
    #gesture = {};
    #field;
    #slider;
    #pixels;
    #unit;
    #reset;
    #error = element('p', {className: 'error bad', role: 'alert', hidden: true});
    #note = element('p', {className: 'remark', role: 'status', hidden: true});

    /** `sigma` returns the noise in code values, for turning one unit into the other. */
    constructor(chain, id, spec, sigma) {
        this.#chain = chain;
        this.#id = id;
        this.#spec = spec;
        const name = this.#key = `${id}.${spec.name}`;
        const choices = spec.flag ? ['false', 'true'] : spec.choices;
        this.#field = choices.length
            ? element('select', {}, ...choices.map((choice) => new Option(choice)))
            : element('input', {type: 'text', className: 'value', spellcheck: false, autocomplete: 'off'});
        this.#field.id = name;
        this.#field.onchange = () => this.#enter(this.#typed());
        this.#field.oninput = () => this.#type();
        this.#field.onkeydown = (event) => {
            if (event.key === 'Escape') this.#show();
            if (event.key === 'Escape' || event.key === 'Enter') this.#field.blur();
        };
        // Typing something and taking it back fires no change.
        this.#field.onblur = () => {
            if (chain.typed.has(name) && this.#field.value === this.#valueInField()) this.#show();
        };
        this.#slider = element('input', {
            type: 'range',
            ariaLabel: name,
            min: spec.whole ? spec.min : 0,
            max: spec.whole ? spec.max : STEPS,
            oninput: () => this.#slide(),
            onchange: () => this.#release(),
        });
        this.#unit = element(spec.sigma ? 'button' : 'span', {className: 'unit', title: spec.unit});
        if (spec.sigma) {
            this.#unit.title = `Switch between ${spec.unit} and multiples of the noise. ` +
                'This changes the picture';
            this.#unit.onclick = () => this.#switchUnit(sigma());
        }
        this.#reset = element('button', {
            className: 'plain reset',
            title: `Reset to ${spec.initial}`,
            onclick: () => this.#enter(spec.initial),
        }, '↺');
        this.node = element('div', {className: 'param'},
            element('label', {className: 'name', htmlFor: name}, spec.name),
            this.#slider, this.#field, this.#unit, this.#reset, this.#error, this.#note);
        if (spec.rectangle || spec.size) {
            const show = (text) => { this.#field.value = text; };
            this.#pixels = new PixelSliders(chain, id, spec, show, (text) => this.#enter(text));
            this.node.append(...this.#pixels.nodes);
        }
    }

    /** Leaves what the user is typing alone, unless the value has changed. */
    update() {
        if (this.#text !== this.#shown) this.#show();
        this.#pixels?.update();
    }

    /** Enters what was typed before the page was loaded. `typed` is by "stage.parameter". */
    async restore(typed) {
        if (!(this.#key in typed)) return;
        this.#field.value = typed[this.#key];
        this.#type();
        await this.#enter(this.#typed());
    }

    /** Enters what is still typed. If that is refused, it brings the field into view and throws. */
    async commit() {
        await this.#entering;
        if (!this.#chain.typed.has(this.#key)) return;
        const error = await this.#enter(this.#typed());
        if (!error) return;
        this.#field.focus();
        throw error;
    }

    discard() { this.#show(); }

    /** For a control that goes away. */
    forget() { this.#chain.setTyped(this.#key, null); }

    get #text() { return this.#chain.stage(this.#id).params[this.#spec.name]; }

    #valueInField() { return String(parseAmount(this.#text)?.value ?? this.#text); }

    #type() {
        this.#chain.setTyped(this.#key, this.#field.value);
        if (/^[[{]/.test(this.#field.value)) this.#widen(true);
    }

    #show() {
        const spec = this.#spec;
        const text = this.#shown = this.#text;
        const amount = spec.choices.length ? null : parseAmount(text);
        this.#field.value = this.#valueInField();
        this.forget();
        this.#note.hidden = true;
        this.#widen(!amount);
        this.#reset.disabled = text === spec.initial;
        this.#showError('');
        if (!amount) return;
        this.#unit.textContent = amount.sigma ? 'sigma' : SHORT_UNITS[spec.unit] ?? spec.unit;
        this.#slider.ariaValueText = text;
        // The slider keeps its place if that stands for this value, so that rounding never holds it back.
        const {value, sigma} = amount;
        const place = spec.whole ? value : STEPS * sliderScale(spec, sigma).position(value);
        setSlider(this.#slider, this.#slid() === text ? this.#slider.value : place);
    }

    /** A list, a curve or a choice takes the slider's room. */
    #widen(wide) {
        this.#field.classList.toggle('long', wide);
        this.#slider.hidden = this.#unit.hidden = wide;
    }

    #showError(message) {
        this.#error.textContent = message;
        this.#error.hidden = !message;
        this.#field.ariaInvalid = String(Boolean(message));
        if (message) this.node.scrollIntoView({block: 'nearest'});
    }

    /** A bare number keeps the unit of the value that it replaces. */
    #typed() {
        const text = this.#field.value.trim();
        return inSigma(this.#text) && parseAmount(text)?.sigma === false ? `${text} sigma` : text;
    }

    /** Resolves to the error, if there is one. */
    #enter(text) {
        return this.#entering = this.#chain.enter(this.#id, this.#spec.name, text).then(
            () => { if (this.node.isConnected) this.#show(); },
            (error) => {
                this.#showError(error.message.replace(`${this.#id}: `, ''));
                return error;
            });
    }

    #slid() {
        if (this.#spec.whole) return this.#slider.value;
        const {sigma} = parseAmount(this.#text);
        return printAmount(sliderScale(this.#spec, sigma).value(this.#slider.value / STEPS), sigma);
    }

    /** Each integer compiles kernels, so those wait for the slider's release. */
    #slide() {
        setSlider(this.#slider, this.#slider.value);
        if (this.#spec.whole) this.#field.value = this.#slid();
        else this.#chain.set(this.#id, this.#spec.name, this.#slid(), this.#gesture);
    }

    #release() {
        if (this.#spec.whole) this.#chain.set(this.#id, this.#spec.name, this.#slid());
        this.#gesture = {};
    }

    /** No constant equals a strength in sigma everywhere in the picture. */
    async #switchUnit(noise) {
        const before = this.#text;
        const {value, sigma} = parseAmount(before);
        const converted = clamp(sigma ? value * noise : value / noise, this.#spec.min, this.#spec.max);
        if (await this.#enter(printAmount(converted, !sigma))) return;
        this.#note.textContent = `${before} became ${this.#text}, at a noise of ${noise.toFixed(1)}. ` +
            'The picture changes, since sigma also follows brightness and earlier stages. Ctrl+Z undoes it.';
        this.#note.hidden = false;
        this.node.scrollIntoView({block: 'nearest'});
    }
}
