import { get, send } from '../api.js';
import { lineChart, lineStyle } from '../chart.js';
import { card, disclosure, empty, fill, h, messageBox, redraw, settings, table } from '../dom.js';
import * as format from '../format.js';
import { Fields } from '../forms/fields.js';
import { flatten, searchFieldsets } from '../forms/search.js';

const leaders = (strategies, score) => strategies.filter(strategy => score(strategy) === Math.max(...strategies.map(score)));
const names = strategies => new Intl.ListFormat('en').format(strategies.map(strategy => strategy.name));

/** Names the strategy that finds all regions most often, or in a tie draws the best map. It says whether chance could explain the lead. */
function verdict({ strategies }) {
  if (strategies.length < 2) return 'Choose two or more strategies to have a winner.';
  const found = strategy => strategy.all_regions.found, f1 = strategy => strategy.map.f1;
  const finders = leaders(strategies, strategy => found(strategy).share), winners = leaders(finders, f1), [winner] = winners;
  const share = format.percent(found(winner).share), bestMap = leaders(strategies, f1);
  const close = strategies.filter(strategy => strategy !== winner && found(strategy).high >= found(winner).low);
  const alone = `It found all regions most often, in ${share} of its runs`
    + (close.length > 0 ? `, but its interval overlaps that of ${names(close)}, so the lead may be chance. ` : '. ');
  const tied = found(winner).share === 0 ? 'No run found all regions, so the map decides. ' : `${names(finders)} each found all regions in ${share} of their runs, so the map decides. `;
  return [
    h('b', null, winners.length > 1 ? `A tie: ${names(winners)}. ` : `Winner: ${winner.name}. `), finders.length > 1 ? tied : alone,
    `The best map came from ${names(bestMap)}, with an F1 of ${f1(bestMap[0]).toFixed(2)}.`,
  ];
}

function measuresTable({ strategies, regions }) {
  const discovery = (name, of) => [name, strategy => {
    const { found: { share, low, high }, median_first_hit_cycle: median } = of(strategy);
    return [format.percent(share), h('span.muted', null, ` (${format.rounded(100 * low, 0)}–${format.rounded(100 * high, 0)}), cycle ${format.rounded(median)}`)];
  }, strategy => of(strategy).found.share];
  const gap = strategy => strategy.coverage.largest_gap_ms_by_cycle.at(-1);
  // Each measure is [name, text, score]. The highest score is best.
  const measures = [
    discovery('First failure', s => s.first_failure),
    ...regions.map((region, i) => discovery(`Region: ${region.name}`, s => s.regions[i])),
    discovery('All regions', s => s.all_regions),
    ['Failures found, mean', s => format.rounded(s.failures_found, 1), s => s.failures_found],
    ['Map: precision / recall / F1', ({ map }) => [map.precision, map.recall, map.f1].map(value => value.toFixed(2)).join(' / '), s => s.map.f1],
    ['Largest untested gap (lower is better)', s => `${format.rounded(gap(s), 0)} ms`, s => -gap(s)],
    ['KS distance of t_start / t_end (lower is better)', ({ coverage }) => `${coverage.ks_t_start.toFixed(3)} / ${coverage.ks_t_end.toFixed(3)}`,
      ({ coverage }) => -coverage.ks_t_start - coverage.ks_t_end],
    ['Ended: cycles done / no more candidates', ({ terminations: ends }) => `${ends.cycles_done} / ${ends.no_more_candidates}`, () => 0],
  ];
  const cell = strategy => ([, text, score]) => {
    const best = leaders(strategies, score);
    return best.includes(strategy) && best.length < strategies.length ? h('b', null, text(strategy)) : text(strategy);
  };
  return table([['Measure', ([name]) => name, 'wide'], ...strategies.map(strategy => [strategy.name, cell(strategy), 'n'])], measures);
}

function results(report) {
  const { strategies, regions, space, ea } = report, cycles = Array.from({ length: report.cycles }, (_, i) => i + 1);
  const chart = (title, note, y, values, yRange) => card(title, h('p.muted.small', null, note), lineChart({
    x: 'cycle', y, yRange, wholeX: true, height: 180,
    series: strategies.map((strategy, i) => ({ label: strategy.name, ...lineStyle(i) })), data: [cycles, ...strategies.map(values)],
  }).element);
  const found = (title, note, discovery) => chart(title, note, 'runs that found it (%)', s => discovery(s).found_by_cycle.map(share => 100 * share), [0, 102]);
  return [
    card(`${format.counted(report.seeds, 'seed')} from ${report.first_seed}, ${format.counted(report.cycles, 'cycle')} of ${report.tests_per_cycle} tests`,
      h('p', { id: 'winner' }, verdict(report)),
      h('p.muted.small', null, 'For each region: the share of runs that found it, its 95 % interval, and the median cycle of the first hit. The best of a row is bold.'),
      measuresTable(report),
      disclosure('Settings of these results', () => settings(flatten({ ...space, ea })))),
    h('div.chart-grid', null,
      chart('Coverage', 'In runs where nothing fails; lower is better', 'largest gap (ms)', s => s.coverage.largest_gap_ms_by_cycle),
      found('All regions', 'Every region has been hit', s => s.all_regions),
      regions.map((region, i) => found(`Region: ${region.name}`, region.rule, s => s.regions[i]))),
  ];
}

export function benchmarkPage() {
  const fields = new Fields(), message = messageBox(), output = h('div.stack', { id: 'benchmark-results' });
  const start = h('button.primary', { id: 'start-benchmark' }, 'Run the benchmark');
  const cancel = h('button', { type: 'button', onclick: () => message.attempt(async () => void await send('DELETE', '/benchmark')) }, 'Cancel');
  const progress = h('progress', { 'aria-label': 'Progress of the benchmark' });
  const form = h('form.card', { onsubmit, novalidate: true });

  async function onsubmit(event) {
    event.preventDefault();
    const { request, problems } = fields.read();
    if (problems.length === 0) await send('POST', '/benchmark', request).catch(error => problems.push(...fields.problemsOf(error)));
    fields.showProblems(problems, message);
  }

  /** The form begins with the settings of the latest benchmark. */
  function build({ offered, options: { seeds, cycles, strategies, search: { ast, path, ...search } } }) {
    fill(form,
      h('div.row', null, h('h1', null, 'Benchmark'), h('span.muted', null, 'Compares the strategies on simulated failure regions. It does not use the rig.'),
        h('span.push'), progress, cancel, start),
      h('fieldset', null, h('legend', null, 'Size'),
        fields.number('seeds', 'Seeds', seeds), fields.number('cycles', 'Cycles', cycles), fields.seed('search.seed', 'First seed', search.seed ?? 1),
        fields.some('strategies', 'Strategies', offered.map(name => [name, name]), strategies)),
      h('details', null, h('summary', null, 'Search space and parameters'), searchFieldsets(fields, search)),
      message.element);
  }

  return {
    element: h('div.stack', null, form, output),
    async update({ daemon }) {
      const job = await get('/benchmark'), running = job.state === 'running';
      if (!form.hasChildNodes()) build(job);
      start.disabled = running || daemon.access === 'read_only';
      progress.hidden = cancel.hidden = !running;
      progress.value = job.done / (job.total || 1);
      redraw(output, job, () => job.report ? results(job.report) : h('section.card', null, empty({
        none: 'No benchmark has run since the daemon started. Choose its size and run it.',
        running: `${job.done} of ${job.total} runs done…`, cancelled: 'The benchmark was cancelled.', failed: `The benchmark failed: ${job.error}`,
      }[job.state])));
    },
  };
}
