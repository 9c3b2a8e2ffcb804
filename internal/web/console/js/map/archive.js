import { get } from '../api.js';

export const PASS = 0, FAIL = 1, MANUAL = 2, OVERRIDE = 3;
export const MARK_NAMES = ['pass', 'failure', 'failure added by hand', 'pass marked as failed by hand'];

/** The number of entries up to and including a cycle, in a sorted column of cycles. */
export function countUpTo(cycles, cycle) {
  let low = 0, high = cycles.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (cycles[middle] <= cycle) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** A run's outcomes by column. Only the latest cycle can change, so an update fetches from there on. */
class Archive {
  points = { t_start: [], t_end: [] };
  mark = [];
  cycle = [];
  trial = [];
  outline = [];

  constructor(run) {
    this.id = run.id;
    this.created = run.created;
  }

  async update(run) {
    if (this.revision === run.revision) return;
    const from = this.cycle.at(-1) ?? 0;
    const fresh = await get(`/campaigns/${this.id}/map`, { from_cycle: from });
    const kept = countUpTo(this.cycle, from - 1);
    for (const name in fresh.points) this.points[name] = (this.points[name] ?? []).slice(0, kept).concat(fresh.points[name]);
    for (const name of ['mark', 'cycle', 'trial', 'outline']) this[name] = this[name].slice(0, kept).concat(fresh[name]);
    this.revision = run.revision;
  }

  pointAt(index) {
    return Object.fromEntries(Object.entries(this.points).map(([name, column]) => [name, column[index]]));
  }

  /** Counts the entries of each mark up to a cycle. */
  totals(cycle) {
    const totals = MARK_NAMES.map(() => 0);
    for (let i = countUpTo(this.cycle, cycle) - 1; i >= 0; i--) totals[this.mark[i]]++;
    return totals;
  }

  /** The share of the search's tests that failed in each group of cycles, up to a cycle, as [cycles, shares]. */
  failuresPerTest(cycle, group) {
    const cycles = [], tests = [], failures = [];
    for (let i = 0, end = countUpTo(this.cycle, cycle); i < end; i++) {
      if (this.mark[i] > FAIL || this.outline[i]) continue;
      const last = Math.min(cycle, Math.ceil(this.cycle[i] / group) * group);
      if (cycles.at(-1) !== last) cycles.push(last), tests.push(0), failures.push(0);
      tests[tests.length - 1]++;
      if (this.mark[i] === FAIL) failures[failures.length - 1]++;
    }
    return [cycles, failures.map((failed, i) => failed / tests[i])];
  }
}

/** A run's archive, for a page that shows more than one run. */
export async function loadArchive(run) {
  const archive = new Archive(run);
  await archive.update(run);
  return archive;
}

let latest;

/** The run's archive, up to date. It is kept from page to page. */
export async function archiveOf(run) {
  if (latest?.id !== run.id || latest.created !== run.created) latest = new Archive(run);
  const archive = latest;
  await archive.update(run);
  return archive;
}
