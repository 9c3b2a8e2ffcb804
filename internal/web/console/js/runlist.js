// The list of runs, for the pages that choose from it.
import { get } from './api.js';
import { badge, h, table } from './dom.js';
import * as format from './format.js';
import { link } from './route.js';

let runs = [], listedAt;

/** Every run, oldest first. The list is fetched again when the status shows that it may have changed. */
export async function listRuns(status) {
  const now = JSON.stringify([status.campaign, status.state, status.cycle, status.tested, status.failures, status.cleared_before]);
  if (listedAt !== now) runs = (await get('/campaigns')).campaigns;
  listedAt = now;
  return runs;
}

export function runsTable(shown, status, chosen) {
  const address = (page, run) => link(page, run.id === status.campaign ? null : run.id);
  return table([
    ['Run', run => h('a', { href: address('runs', run) }, format.runTitle(run.id, run.name)), 'wide'],
    ['Kind', run => run.description.title],
    ['Started', run => format.moment(run.created), 'unbroken'],
    ['ECU', run => run.bench.simulated ? badge('SIMULATED', 'warn') : run.bench.ecu || (run.mode === 'manual' ? 'verdicts by hand' : '–')],
    ['Strategy', run => format.isSearch(run.description) ? run.search.strategy : '–', 'unbroken'],
    ['Tests', run => format.count(run.judged), 'n'],
    ['Failures', run => format.count(run.failures), 'n'],
    ['State', run => run.end_reason ? [run.end_reason === 'stopped' ? 'stopped' : 'finished', format.incomplete(run)] : format.words(status.state)],
    ['', run => h('a', { href: address('map', run) }, 'Results')],
  ], shown.toReversed(), run => run.id === chosen?.id && 'chosen');
}
