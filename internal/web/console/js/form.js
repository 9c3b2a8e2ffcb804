// Form fields that are named by their JSON path in a request, such as "search.ea.popsize".
import { h, messageBox } from './dom.js';

const HINTS = {
  T_Start: 'start of the window (ms)', t_0: 'end of the window (ms)', offset: 'margin on both sides (ms)', d_min: 'shortest event (ms)',
  popsize: 'tests in a cycle', lambda_new: 'candidates in a cycle', w: 'weight of t_end in the fitness', w_explore: 'weight of t_end in exploring',
  gamma: 'weight of V2, the window', r: 'novelty radius, share of window', beta: 'weight of V3, novelty', s: 'selection pressure, 1 to 2',
  sigma: 'first mutation step (ms)', sigma_min: 'smallest step (ms)', sigma_max_ratio: 'largest step, share of window',
  patience: 'cycles before sigma grows', max_attempts: 'rounds to find candidates', immigrant_rate: 'share of fresh candidates',
  explore_slots: 'exploring tests in a cycle', explore_every: 'every k-th cycle explores', explore_pool: 'points to explore from',
  resolution_ms: 'boundary resolution (ms)',
  event_bonus: 'added for a failure (step)', event_factor: 'scales a failure (episodic)', miss_weight: 'weight of the miss distance',
  k: 'widening: k·N^alpha actions', alpha: 'widening exponent', c: 'weight of exploring', feed: 'share taken from the best drive',
  samples: 'drives in a cycle (CEM)', elite: 'share that is fitted (CEM)', top_k: 'failures that are listed',
  population: 'tests in a cycle', crossover: 'share with two parents', mutation: 'share of genes that change', bonus: 'for a new path (LBTPB)',
};
const CHOICES = { reward: [['step', 'step'], ['episodic', 'episodic']], fitness: [['ipp', 'IPP: learned graph'], ['lbtpb', 'LBTPB: declared graph']] };

const isGroup = value => value !== null && typeof value === 'object' && !Array.isArray(value);

/** Lists the values of nested settings as [path, value]. */
export function flatten(settings, prefix = '') {
  return Object.entries(settings).flatMap(([name, value]) => isGroup(value) ? flatten(value, `${prefix}${name}.`) : [[prefix + name, value]]);
}

export class Fields {
  #fields = new Map();

  #add(path, label, hint, control, read) {
    const message = messageBox();
    this.#fields.set(path, { control, message, read });
    return h('label.field', null, h('span', null, label), control, hint && h('span.muted.small', null, hint), message.element);
  }

  text(path, label, value, hint, read = text => text) {
    const control = h('input', { name: path, value, autocomplete: 'off' });
    return this.#add(path, label, hint, control, () => read(control.value));
  }

  /** What is not a number is sent as typed, for the daemon to say so. */
  number(path, label, value, hint, scale = number => number) {
    return this.text(path, label, value, hint, text => text.trim() !== '' && Number.isFinite(Number(text)) ? scale(Number(text)) : text);
  }

  choice(path, label, options, value, hint, read = text => text) {
    const control = h('select', { name: path }, options.map(([id, text]) => h('option', { value: id, selected: id === value }, text)));
    return this.#add(path, label, hint, control, () => read(control.value));
  }

  /** Makes a fieldset for the search space, and one for each strategy that has parameters, named by the start of its name. */
  search(settings) {
    const numbers = (group, prefix) => Object.entries(group).filter(([name, value]) => typeof value === 'number' || CHOICES[name])
      .map(([name, value]) => CHOICES[name] ? this.choice(prefix + name, name, CHOICES[name], value) : this.number(prefix + name, name, value, HINTS[name]));
    return [
      h('fieldset', null, h('legend', null, 'Search space'), numbers(settings, 'search.')),
      ...Object.entries(settings).filter(([, value]) => isGroup(value)).map(([name, group]) =>
        h('fieldset', { name }, h('legend', null, `Parameters of ${name}`), numbers(group, `search.${name}.`))),
    ];
  }

  read() {
    const request = {};
    for (const [path, { control, read }] of this.#fields) {
      if (control.closest('fieldset')?.hidden) continue;
      const names = path.split('.'), last = names.pop();
      names.reduce((group, name) => group[name] ??= {}, request)[last] = read();
    }
    return request;
  }

  /** Shows each problem at its field, and returns those that have none. */
  showProblems(problems) {
    for (const [path, { control, message }] of this.#fields) {
      const own = problems.filter(problem => problem.key === path), wrong = own.some(problem => !problem.warning);
      message.show(own.map(problem => problem.message).join('\n'), wrong ? 'error' : 'warning');
      control.setAttribute('aria-invalid', wrong);
    }
    return problems.filter(problem => !this.#fields.has(problem.key));
  }
}

export const seedValue = text => text.trim() || null;
