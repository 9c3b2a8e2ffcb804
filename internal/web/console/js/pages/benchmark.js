import { get, send } from '../api.js';
import { lineChart, lineStyle } from '../chart.js';
import { card, empty, fill, h, messageBox, redraw, table } from '../dom.js';
import { Fields, seedValue } from '../form.js';
import * as format from '../format.js';

function results(report) {
  const { strategies, regions } = report, cycles = Array.from({ length: report.cycles }, (_, i) => i + 1);
  const chart = (title, note, y, values, yRange) => card(title, h('p.muted.small', null, note), lineChart({
    x: 'cycle', y, yRange, wholeX: true, height: 180,
    series: strategies.map((strategy, i) => ({ label: strategy.name, ...lineStyle(i) })), data: [cycles, ...strategies.map(values)],
  }).element);
  const found = (title, note, discovery) => chart(title, note, 'runs that found it (%)', s => discovery(s).found_by_cycle.map(share => 100 * share), [0, 102]);
  const discovered = ({ found: { share, low, high }, median_first_hit_cycle: median }) =>
    [format.percent(share), h('span.muted', null, ` (${format.rounded(100 * low, 0)}–${format.rounded(100 * high, 0)}), cycle ${format.rounded(median)}`)];
  const measures = [
    ['First failure', s => discovered(s.first_failure)],
    ...regions.map((region, i) => [`Region: ${region.name}`, s => discovered(s.regions[i])]),
    ['All regions', s => discovered(s.all_regions)],
    ['Failures found, mean', s => format.rounded(s.failures_found, 1)],
    ['Map: precision / recall / F1', ({ map }) => [map.precision, map.recall, map.f1].map(value => value.toFixed(2)).join(' / ')],
    ['Largest untested gap (lower is better)', s => `${format.rounded(s.coverage.largest_gap_ms_by_cycle.at(-1), 0)} ms`],
    ['KS distance of t_start / t_end (lower is better)', ({ coverage }) => `${coverage.ks_t_start.toFixed(3)} / ${coverage.ks_t_end.toFixed(3)}`],
    ['Ended: cycles done / no more candidates', ({ terminations: ends }) => `${ends.cycles_done} / ${ends.no_more_candidates}`],
  ];
  return [
    card(`${format.counted(report.seeds, 'seed')}, ${format.counted(report.cycles, 'cycle')} of ${report.tests_per_cycle} tests`,
      h('p.muted.small', null, 'For each region: the share of runs that found it, its 95 % interval, and the median cycle of the first hit.'),
      table([['Measure', ([name]) => name], ...strategies.map(s => [s.name, ([, read]) => read(s), 'n'])], measures)),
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
  const form = h('form.card', { onsubmit(event) {
    event.preventDefault();
    message.attempt(async () => void await send('POST', '/benchmark', { ...fields.read(), strategies: new FormData(form).getAll('strategy') }));
  } });

  function build({ strategies, defaults: { search } }) {
    fill(form,
      h('div.row', null, h('h1', null, 'Benchmark'), h('span.muted', null, 'Compares the strategies on simulated failure regions. It does not use the rig.'),
        h('span.push'), progress, cancel, start),
      h('fieldset', null, h('legend', null, 'Size'),
        fields.number('seeds', 'Seeds', 50), fields.number('cycles', 'Cycles', 60), fields.text('search.seed', 'First seed', 1, null, seedValue),
        h('div.field.double', null, 'Strategies', h('div.row', null, strategies.map(name =>
          h('label', null, h('input', { type: 'checkbox', name: 'strategy', value: name, checked: true }), name))))),
      h('details', null, h('summary', null, 'Search space and parameters'), fields.search(search)),
      message.element);
  }

  return {
    element: h('div.stack', null, form, output),
    async update({ daemon }) {
      const job = await get('/benchmark'), running = job.state === 'running';
      if (!form.hasChildNodes()) build(daemon);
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
