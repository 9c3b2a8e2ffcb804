import { send, url } from '../api.js';
import { confirmed } from '../dialogs.js';
import { disclosure, empty, facts, h, messageBox, redraw, settings } from '../dom.js';
import * as format from '../format.js';
import { flatten } from '../forms/search.js';
import { notify } from '../notice.js';
import { link } from '../route.js';
import { listRuns, runsTable } from '../runlist.js';

function searchSettings(search) {
  const section = search.strategy.split('-')[0];
  return flatten(search).filter(([path, value]) => !Array.isArray(value) && (!path.includes('.') || path.startsWith(`${section}.`)))
    .map(([path, value]) => [path, value ?? 'none']);
}

function details({ id, name, search, budget, bench, provenance, mode, description, end_reason: ending }, earlier, serving) {
  const download = (label, path, query) => h('a', { href: url(`/campaigns/${id}/${path}`, query), target: '_blank' }, label);
  const limits = [budget.trials && format.counted(budget.trials, 'test'), budget.cycles && format.counted(budget.cycles, 'cycle'),
    budget.duration_ns && format.duration(budget.duration_ns)].filter(Boolean);
  return [
    h('div.row', null, h('h1.clip.grow', null, format.runTitle(id, name)),
      serving && mode !== 'log' && h('a.button', { id: 'again', href: link('new', null, { like: id }) }, 'Run again…'),
      earlier && h('a.button', { id: 'compare', href: link('compare', null, { before: earlier.id, after: id }) }, 'Compare…'),
      h('a.button', { href: url(`/campaigns/${id}/report`), target: '_blank' }, 'Report')),
    facts([
      ['Kind', `${description.title}. ${description.tested}`], ['Method', description.method], ['Regulation', description.regulation],
      ['Bench', description.rigs ? `The rigs ${description.rigs.join(', ')}` : format.bench(bench)],
      format.isSearch(description) && ['Budget', limits.join(' or ') || 'none'],
      ending === 'no_more_candidates' && format.isSearch(description) && ['End', 'The search had no untested point left.'],
      ['Downloads', h('span.row', null, download('JUnit', 'report', { format: 'junit' }),
        ['archive', 'cycles', 'trials', 'incidents'].map(which => download(`${which}.csv`, 'export', { table: which })))],
    ]),
    disclosure('Version and files', () => facts([
      ['Version', provenance.version],
      ...(provenance.files ?? []).map(file => [`File: ${file.role}`, [file.path, ' ', h('code.muted', null, `SHA-256 ${file.sha256}`)]]),
    ])),
    format.isSearch(description) && disclosure('Search parameters', () => settings(searchSettings(search))),
    disclosure('Bench settings', () => settings((provenance.settings ?? []).filter(entry => entry.value).map(entry => [entry.key, entry.value]))),
  ];
}

export function runsPage() {
  const list = h('div', { id: 'runs' }), chosen = h('section.card', { id: 'run', hidden: true }), message = messageBox();
  let current, earlierRuns = 0;

  const clear = h('button.danger.push', { id: 'clear-history', disabled: true, onclick: () => message.attempt(async () => {
    const campaign = current, text = `This deletes the ${format.counted(earlierRuns, 'run')} before run ${campaign}, with all trials, traces and memory dumps. `
      + 'Failures that were entered by hand are kept, and join the next run.';
    if (!await confirmed('Clear the history?', text, 'Delete')) return;
    const { removed, failures_kept: kept } = await send('DELETE', '/campaigns', { campaign });
    location.hash = link('runs', null);
    notify(`Deleted ${format.counted(removed, 'run')}.${kept ? ` Kept ${format.counted(kept, 'failure')} entered by hand for the next run.` : ''}`);
  }) }, 'Clear history');

  return {
    element: h('div.stack', null, chosen, h('section.card', null, h('div.row', null, h('h1', null, 'All runs'), clear), message.element, list)),
    async update({ daemon, status, run }) {
      const runs = await listRuns(status);
      [current, earlierRuns] = [status.campaign, runs.filter(other => other.id < status.campaign).length];
      clear.disabled = earlierRuns === 0 || daemon.access === 'read_only';
      redraw(list, [status.state, runs.map(other => [other.id, other.tested, other.failures, other.bench, other.end_reason])], () =>
        runs.length > 0 ? runsTable(runs, status, run) : empty('There is no run yet. ', h('a', { href: link('new') }, 'Start one'), '.'));
      chosen.hidden = !run;
      const earlier = run && runs.findLast(other => other.id < run.id);
      if (run) redraw(chosen, [run.id, run.bench, run.description, run.end_reason, earlier?.id], () => details(run, earlier, status.serving));
    },
  };
}
