// Form fields that are named by their JSON path in a request, such as "search.ea.popsize".
import { inConsoleWords } from '../api.js';
import { h, messageBox } from '../dom.js';
import { sentence } from '../format.js';

/** Reads a number with a point or a comma. "1,000" could be one or a thousand, so it is no number. */
function parseNumber(text) {
  const plain = /^[-+]?[1-9]\d{0,2},\d{3}$/.test(text) ? '' : text.replace(',', '.');
  return /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i.test(plain) ? Number(plain) : NaN;
}

/** Puts a field's label where the daemon's message has its key. */
function reworded(message, path, label) {
  const key = path.split('.').at(-1).replace(/_ns$/, ''), [first, ...rest] = inConsoleWords(message).split(' ');
  return [[path, key].includes(first) ? label : first, ...rest].join(' ').replace(/, not the (string|number.*)$/, '');
}

export class Fields {
  #fields = new Map();

  /** read gives the field's value in the request, or throws the words that follow the label in an error. */
  add(path, label, hint, control, read) {
    const message = messageBox();
    this.#fields.set(path, { label, control, message, read });
    const tag = control.matches('input, select') ? 'label.field' : 'div.field.full';
    return h(tag, null, h('span', null, label), control, hint && h('span.muted.small', null, hint), message.element);
  }

  text(path, label, value, hint, read = text => text) {
    const control = h('input', { name: path, value, autocomplete: 'off' });
    return this.add(path, label, hint, control, () => read(control.value));
  }

  seed(path, label, value, hint) {
    return this.text(path, label, value, hint, text => text.trim() || null);
  }

  number(path, label, value, hint, { min = -Infinity, max = Infinity, scale = number => number } = {}) {
    return this.text(path, label, value, hint, text => {
      const number = parseNumber(text.trim());
      if (!Number.isFinite(number)) throw new RangeError('must be a number, without a thousands separator');
      if (number < min || number > max) throw new RangeError(number < min ? `must be at least ${min}` : `must be at most ${max}`);
      return scale(number);
    });
  }

  choice(path, label, options, value, hint, read = text => text) {
    const control = h('select', { name: path }, options.map(([id, text]) => h('option', { value: id, selected: id === value }, text)));
    return this.add(path, label, hint, control, () => read(control.value));
  }

  /** A box for each option, of which at least one must be ticked. */
  some(path, label, options, ticked) {
    const boxes = options.map(([id]) => h('input', { type: 'checkbox', name: path, value: id, checked: ticked.includes(id) }));
    return this.add(path, label, null, h('div.row', null, options.map(([, text], i) => h('label', null, boxes[i], text))), () => {
      if (!boxes.some(box => box.checked)) throw new RangeError('must have at least one tick');
      return boxes.filter(box => box.checked).map(box => box.value);
    });
  }

  /** Gives the request, and the problems of the fields that it lacks because they cannot be read. */
  read() {
    const request = {}, problems = [];
    for (const [path, { control, read }] of this.#fields) {
      if (control.closest('fieldset')?.hidden) continue;
      const names = path.split('.'), last = names.pop();
      try {
        const value = read();
        names.reduce((group, name) => group[name] ??= {}, request)[last] = value;
      } catch (error) {
        problems.push({ key: path, message: `${path} ${error.message}` });
      }
    }
    return { request, problems };
  }

  /** Turns a refusal into problems. One without keys is matched to the fields by the first word of each line. */
  problemsOf(error) {
    const fieldOf = line => [...this.#fields.keys()].find(path => path.split('.').at(-1) === line.split(' ')[0]);
    return error.problems ?? error.message.split('\n').map(message => ({ key: fieldOf(message), message }));
  }

  /** Shows each problem at its field, and the others in a message box. */
  showProblems(problems, rest) {
    const show = (box, some, text) => box.show(some.map(text).join('\n'), some.every(problem => problem.warning) ? 'warning' : 'error');
    for (const [path, { label, control, message }] of this.#fields) {
      const own = problems.filter(problem => problem.key === path), wrong = own.some(problem => !problem.warning);
      show(message, own, problem => reworded(problem.message, path, label));
      control.setAttribute('aria-invalid', wrong);
      if (wrong) control.closest('details')?.setAttribute('open', '');
    }
    show(rest, problems.filter(problem => !this.#fields.has(problem.key)), problem => sentence(inConsoleWords(problem.message)));
  }
}
