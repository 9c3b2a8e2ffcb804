// Two runs side by side: what was fixed, what is new, and which edges moved.
import { get, Offline } from '../api.js';
import { badge, card, empty, facts, fill, h, redraw, table } from '../dom.js';
import * as format from '../format.js';
import { loadArchive } from '../map/archive.js';
import { mapPlot, stageOf } from '../map/plot.js';
import { link, remember } from '../route.js';
import { listRuns } from '../runlist.js';

const TONES = { new: 'bad', newly_found: 'bad', moved: 'warn', still_failing: 'warn', fixed: 'good' };

const sources = (entries, run) => entries.length === 0 ? '–' : entries.map(({ finding, rule, trial }) => h('p', null,
  finding > 0 && [h('a', { href: link(`finding/${finding}`, run) }, `Finding ${finding}`), ': '], rule, ' ',
  trial > 0 && h('a.example.unbroken', { href: link(`trial/${trial}`, run) }, `Open trial ${trial}`)));

const edge = ({ axis, side, unit, before, after }) =>
  h('p', null, h('b', null, `${axis}, ${side === 'low' ? 'lower' : 'upper'} edge: ${before} → ${after} ${unit ?? ''}`));

const changesTable = ({ changes, before, after }) => table([
  ['Change', change => badge(change.label, TONES[change.status])],
  ['Subject', change => h('code', null, change.subject), 'unbroken'],
  [`Run ${before.campaign}`, change => sources(change.before, before.campaign), 'wide'],
  [`Run ${after.campaign}`, change => sources(change.after, after.campaign), 'wide'],
  ['Why', change => [(change.edges ?? []).map(edge), format.sentence(change.detail ?? '')], 'wide'],
], changes);

const sideFacts = (label, side) => [
  h('h2', null, `${label}: `, h('a', { href: link('map', side.campaign) }, format.runTitle(side.campaign, side.name)), ' ', side.bench.simulated && badge('SIMULATED', 'warn')),
  facts([
    ['Kind', side.title], ['Regulation', side.regulation], ['Bench', side.bench_text],
    ['Tests', `${format.count(side.tested)}, of which ${format.count(side.failures)} failed`],
    !side.complete && ['Incomplete', format.sentence(side.shortfall)],
  ]),
];

/** The two runs' cards. Their maps zoom together. */
async function sideCards(comparison, runs) {
  const plots = [];
  return Promise.all([['Before', comparison.before], ['After', comparison.after]].map(async ([label, side]) => {
    const run = runs.find(other => other.id === side.campaign), element = h('section.card', null, sideFacts(label, side));
    if (!run.description.mark) return element;
    const [archive, { findings }] = await Promise.all([loadArchive({ ...run, revision: 0 }), get(`/campaigns/${run.id}/findings`)]);
    const plot = mapPlot({
      onOpen: trial => { location.hash = link(`trial/${trial}`, run.id); },
      onView: view => plots.forEach(other => other !== plot && other.look(view)),
    });
    plots.push(plot);
    plot.show({ ...stageOf(run), archive, shown: archive.mark.length, lastCycle: Math.max(1, run.cycle), pending: [], findings });
    element.append(plot.element);
    return element;
  }));
}

export function comparePage({ parameters }) {
  const chosen = { before: Number(parameters.get('before')), after: Number(parameters.get('after')) };
  const pickers = h('div.row'), output = h('div.stack', { id: 'comparison' });
  const nothing = text => h('section.card', null, empty(text));
  let runs, asked, retry = false;

  const picker = (side, label) => h('label', null, `${label} `, h('select', { id: side, oninput({ target }) {
    chosen[side] = Number(target.value);
    remember(chosen);
    load();
  } }, runs.map(run => h('option', { value: run.id, selected: run.id === chosen[side] }, `${format.runTitle(run.id, run.name)} (${run.description.title})`))));

  async function build({ before, after }) {
    if (runs.length < 2) return nothing('A comparison needs two runs in this data folder, such as one for each firmware version.');
    if (before === after) return nothing('Choose two different runs.');
    const comparison = await get(`/campaigns/${before}/compare/${after}`);
    return [
      card(format.sentence(comparison.result), comparison.notes.map(note => h('p.message.warning', null, note)),
        comparison.changes.length > 0 && changesTable(comparison)),
      h('div.columns.compared', null, await sideCards(comparison, runs)),
    ];
  }

  async function load() {
    // A run in progress is compared again when it ends, and not after each of its tests.
    const wanted = JSON.stringify(Object.values(chosen).map(id => [id, runs.find(run => run.id === id)?.end_reason]));
    if (asked === wanted && !retry) return;
    [asked, retry] = [wanted, false];
    const content = await build(chosen).catch(error => {
      retry = error instanceof Offline;
      return h('p.message.error', null, format.sentence(error.message));
    });
    if (asked === wanted) fill(output, content);
  }

  return {
    element: h('div.stack', null, h('section.card', null, h('div.row', null, h('h1', null, 'Compare'), pickers)), output),
    async update({ status, run }) {
      runs = await listRuns(status);
      const ids = runs.map(other => other.id);
      if (!ids.includes(chosen.after)) chosen.after = run?.id > ids[0] ? run.id : ids.at(-1);
      if (!ids.includes(chosen.before)) chosen.before = ids.findLast(id => id < chosen.after) ?? ids[0];
      redraw(pickers, ids, () => runs.length > 1 && [picker('before', 'Before'), picker('after', 'After')]);
      await load();
    },
  };
}
