// The fields of a search's settings.
import { h } from '../dom.js';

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

/** Makes a fieldset for the search space, and one for each strategy that has parameters, named by the start of its name. */
export function searchFieldsets(fields, settings) {
  const inputs = (group, prefix) => Object.entries(group).filter(([name, value]) => typeof value === 'number' || CHOICES[name])
    .map(([name, value]) => CHOICES[name] ? fields.choice(prefix + name, name, CHOICES[name], value) : fields.number(prefix + name, name, value, HINTS[name]));
  return [
    h('fieldset', null, h('legend', null, 'Search space'), inputs(settings, 'search.')),
    ...Object.entries(settings).filter(([, value]) => isGroup(value)).map(([name, group]) =>
      h('fieldset', { name }, h('legend', null, `Parameters of ${name}`), inputs(group, `search.${name}.`))),
  ];
}
