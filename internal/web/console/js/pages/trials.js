import { get } from '../api.js';
import { empty, h, messageBox, redraw, table } from '../dom.js';
import * as format from '../format.js';
import { link, remember } from '../route.js';

const PAGE = 100, MOST_PARAMETERS = 8;

function listing(trials, run) {
  if (trials.length === 0) return empty('No trial matches. Step or resume the run, or loosen the filters.');
  const { mark, parameters: all } = run.description;
  // What does not fit is on the trial's own page: the detail beside further parameters, and a drive's many values.
  const parameters = mark && all.length <= MOST_PARAMETERS ? all : [];
  return table([
    ['Trial', trial => h('a', { href: link(`trial/${trial.id}`) }, trial.id), 'n'],
    ['Time', trial => format.moment(trial.time), 'unbroken'],
    format.isSearch(run.description) && ['Cycle', trial => trial.cycle, 'n'],
    run.mode !== 'log' && ['Kind', trial => trial.kind === 'search' && !format.isSearch(run.description) ? 'test' : trial.kind],
    run.rigs && ['Rig', trial => trial.rig ?? '–', 'unbroken'],
    ...format.pointColumns(parameters, trial => trial.point),
    ['Verdict', trial => format.verdict(trial.verdict)],
    ['Reason', trial => h('code', null, trial.reason), 'unbroken'],
    parameters.length <= 2 && ['Detail', trial => trial.detail, 'wide'],
  ], trials);
}

export function trialsPage({ parameters }) {
  // pages holds the id below which each page after the first begins.
  let run, trials = [], pages = parameters.get('pages')?.split('_') ?? [], loaded;
  const filters = Object.fromEntries(['verdict', 'kind', 'rig'].map(name => [name, parameters.get(name) ?? '']));
  const list = h('div', { id: 'trials' }), rigFilter = h('span'), message = messageBox();

  function turn(next) {
    pages = next;
    remember({ ...filters, pages: pages.join('_') });
    load().then(() => message.show(''), error => message.show(error.message, 'error'));
  }

  function filter(id, label, names) {
    const oninput = ({ target }) => {
      filters[id] = target.value;
      turn([]);
    };
    return h('label', null, `${label} `, h('select', { id, oninput },
      h('option', { value: '' }, 'all'), names.map(name => h('option', { selected: name === filters[id] }, name))));
  }

  const newer = h('button.repeats', { disabled: true, onclick: () => turn(pages.slice(0, -1)) }, 'Newer');
  const older = h('button.repeats', { disabled: true, onclick: () => turn([...new Set([...pages, trials.at(-1).id])]) }, 'Older');

  const version = () => JSON.stringify([run?.id, filters, pages, pages.length === 0 && run?.tallies]);

  async function load() {
    const wanted = version();
    if (loaded === wanted) return;
    const found = run ? (await get(`/campaigns/${run.id}/trials`, { ...filters, before: pages.at(-1), limit: PAGE + 1 })).trials : [];
    if (wanted !== version()) return;
    [loaded, trials] = [wanted, found.slice(0, PAGE)];
    newer.disabled = pages.length === 0;
    older.disabled = found.length <= PAGE;
    redraw(list, trials, () => listing(trials, run));
  }

  return {
    element: h('section.card', null,
      h('div.row', null, h('h1', null, 'Trials'), h('span.push'), rigFilter, filter('verdict', 'Verdict', ['pass', 'fail', 'inconclusive', 'error']),
        filter('kind', 'Kind', ['search', 'outline', 'rerun', 'control']), newer, older),
      message.element, list),
    update(state) {
      if (run && run.id !== state.run?.id) pages = [];
      run = state.run;
      const rigs = [...new Set([...run?.description.rigs ?? [], filters.rig].filter(Boolean))];
      redraw(rigFilter, rigs, () => rigs.length > 0 && filter('rig', 'Rig', rigs));
      return load();
    },
  };
}
