import { get, send, url } from '../api.js';
import { confirmed } from '../dialogs.js';
import { badge, empty, facts, h, messageBox, redraw, settings, table } from '../dom.js';
import { flatten } from '../form.js';
import * as format from '../format.js';
import { link } from '../route.js';

function listing(runs, chosen, status) {
  if (runs.length === 0) return empty('There is no run yet. ', h('a', { href: link('new') }, 'Start one'), '.');
  const address = (page, run) => link(page, run.id === status.campaign ? null : run.id);
  return table([
    ['Run', run => h('a', { href: address('runs', run) }, format.runTitle(run.id, run.name)), 'wide'],
    ['Started', run => format.moment(run.created), 'unbroken'],
    ['ECU', run => run.bench.simulated ? badge('SIMULATED', 'warn') : run.bench.ecu || (run.mode === 'manual' ? 'verdicts by hand' : '–')],
    ['Strategy', run => run.conformance ? 'conformance' : run.search.strategy],
    ['Seed', run => run.search.seed, 'n'],
    ['Cycles', run => format.count(run.cycle), 'n'],
    ['Tests', run => format.count(run.tested), 'n'],
    ['Failures', run => format.count(run.failures), 'n'],
    ['State', run => run.end_reason ? [format.ending(run.end_reason), format.incomplete(run)] : format.words(status.state)],
    ['', run => h('a', { href: address('map', run) }, run.conformance ? 'Clauses' : 'Map')],
  ], runs.toReversed(), run => run.id === chosen?.id && 'chosen');
}

function details({ id, name, search, budget, bench, provenance, mode, conformance }) {
  const download = (label, path, query) => h('a.button', { href: url(`/campaigns/${id}/${path}`, query), target: '_blank' }, label);
  const limits = [budget.trials && format.counted(budget.trials, 'test'), budget.cycles && format.counted(budget.cycles, 'cycle'),
    budget.duration_ns && format.duration(budget.duration_ns)].filter(Boolean);
  const used = flatten(search).filter(([path]) => !path.includes('.') || path.startsWith(`${search.strategy}.`))
    .map(([path, value]) => [path, Array.isArray(value) ? format.counted(value.length, 'tuple') : value ?? 'none']);
  return [
    h('div.row', null, h('h1.clip', null, format.runTitle(id, name)),
      conformance ? h('span.push') : h('a.button.push', { href: `#/new?like=${id}` }, 'Run again…'),
      download('Report', 'report'), download('JUnit', 'report', { format: 'junit' }),
      ['archive', 'cycles', 'trials', 'incidents'].map(which => download(`${which}.csv`, 'export', { table: which }))),
    facts([
      ['Bench', format.bench(bench)], ['Verdicts', mode === 'manual' ? 'entered by hand' : 'from the rig'],
      ['Budget', limits.join(' or ') || 'none'], ['Version', provenance.version],
      ...(provenance.files ?? []).map(file => [`File: ${file.role}`, [file.path, ' ', h('code.muted', { title: file.sha256 }, `SHA-256 ${file.sha256.slice(0, 16)}…`)]]),
    ]),
    !conformance && [h('h2', null, 'Search parameters'), settings(used)],
    h('details', null, h('summary', null, 'Bench settings'), settings((provenance.settings ?? []).filter(entry => entry.value).map(entry => [entry.key, entry.value]))),
  ];
}

export function runsPage() {
  const list = h('div', { id: 'runs' }), chosen = h('section.card', { hidden: true }), message = messageBox();
  let runs = [], listedAt;

  const clear = h('button.danger.push', { id: 'clear-history', disabled: true, onclick: () => message.attempt(async () => {
    const text = `This deletes ${format.counted(runs.length - 1, 'earlier run')} with all trials, traces and memory dumps. `
      + 'The current run is kept. Failures that were entered by hand are kept too, and join the next run.';
    if (!await confirmed('Clear the history?', text, 'Delete')) return '';
    const { removed, failures_kept: kept } = await send('DELETE', '/campaigns');
    listedAt = null;
    location.hash = link('runs', null);
    return `Deleted ${format.counted(removed, 'run')}.${kept ? ` Kept ${format.counted(kept, 'failure')} entered by hand for the next run.` : ''}`;
  }) }, 'Clear history');

  return {
    element: h('div.stack', null, h('section.card', null, h('div.row', null, h('h1', null, 'Runs'), clear), message.element, list), chosen),
    async update({ daemon, status, run }) {
      const progress = JSON.stringify([status.campaign, status.state, status.cycle, status.tested, status.failures]);
      if (listedAt !== progress) {
        listedAt = progress;
        runs = (await get('/campaigns')).campaigns;
      }
      clear.disabled = runs.length < 2 || daemon.access === 'read_only';
      redraw(list, [progress, runs.length], () => listing(runs, run, status));
      chosen.hidden = !run;
      if (run) redraw(chosen, [run.id, run.bench], () => details(run));
    },
  };
}
