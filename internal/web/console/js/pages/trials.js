import { get } from '../api.js';
import { empty, h, messageBox, redraw, table } from '../dom.js';
import * as format from '../format.js';
import { link } from '../route.js';

const PAGE = 100, MOST_PARAMETERS = 8;

function listing(trials, run) {
  if (trials.length === 0) return empty('No trial matches. Step or resume the run, or loosen the filters.');
  const all = Object.keys(format.named(trials.find(trial => trial.point)?.point ?? {}));
  // What does not fit is on the trial's own page: the detail beside further parameters, and a drive's many values.
  const parameters = all.length > MOST_PARAMETERS || run?.conformance ? [] : all;
  return table([
    ['Trial', trial => h('a', { href: link(`trial/${trial.id}`) }, trial.id), 'n'],
    ['Time', trial => format.moment(trial.time), 'unbroken'],
    ['Cycle', trial => trial.cycle, 'n'],
    ['Kind', trial => trial.kind],
    ...trials.some(trial => trial.rig) ? [['Rig', trial => trial.rig ?? '–', 'unbroken']] : [],
    ...parameters.map(name => [format.heading(name), trial => format.named(trial.point ?? {})[name] ?? '–', 'n']),
    ['Verdict', trial => format.verdict(trial.verdict)],
    ['Reason', trial => h('code', null, trial.reason), 'unbroken'],
    ...parameters.length > 2 ? [] : [['Detail', trial => trial.detail, 'wide']],
  ], trials);
}

export function trialsPage() {
  // pages holds the id below which each page after the first begins.
  let run, trials = [], pages = [], loaded;
  const list = h('div', { id: 'trials' }), message = messageBox();
  const turn = next => message.attempt(() => {
    pages = next;
    return load();
  });
  const filter = (id, names) => h('select', { id, onchange: () => turn([]) }, h('option', { value: '' }, 'all'), names.map(name => h('option', null, name)));
  const verdict = filter('verdict', ['pass', 'fail', 'inconclusive', 'error']), kind = filter('kind', ['search', 'outline', 'rerun', 'control']);
  const newer = h('button', { disabled: true, onclick: () => turn(pages.slice(0, -1)) }, 'Newer');
  const older = h('button', { disabled: true, onclick: () => turn([...pages, trials.at(-1).id]) }, 'Older');

  async function load() {
    const query = { verdict: verdict.value, kind: kind.value, before: pages.at(-1), limit: PAGE + 1 };
    const wanted = JSON.stringify([run?.id, query, pages.length === 0 && run?.tallies]);
    if (loaded === wanted) return;
    const found = run ? (await get(`/campaigns/${run.id}/trials`, query)).trials : [];
    [loaded, trials] = [wanted, found.slice(0, PAGE)];
    newer.disabled = pages.length === 0;
    older.disabled = found.length <= PAGE;
    redraw(list, trials, () => listing(trials, run));
  }

  return {
    element: h('section.card', null,
      h('div.row', null, h('h1', null, 'Trials'), h('label.push', null, 'Verdict ', verdict), h('label', null, 'Kind ', kind), newer, older),
      message.element, list),
    update(state) {
      run = state.run;
      return load();
    },
  };
}
