import { get, send, url } from '../api.js';
import { COLOURS, lineChart, stepped } from '../chart.js';
import { unfinished } from '../controls.js';
import { confirmed } from '../dialogs.js';
import { badge, card, empty, facts, fill, h, messageBox, table } from '../dom.js';
import * as format from '../format.js';
import { link } from '../route.js';

const MARGIN_MS = 60;

const shellQuoted = word => /^[\w./:@-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;

function stimulusCharts(steps) {
  const chart = (title, part) => card(title, lineChart({
    x: 't (ms)', y: 'acceleration (g)', height: 170,
    series: [{ label: 'sent', stroke: COLOURS.blue, paths: stepped }], data: [part.map(step => step.t), part.map(step => step.value)],
  }).element);
  const from = time => [{ t: time, value: steps.findLast(step => step.t <= time)?.value ?? 0 }, ...steps.filter(step => step.t > time)];
  const begins = Math.min(0, steps.find(step => step.value !== 0)?.t ?? 0);
  return h('div.columns', null, chart('Stimulus as sent; the crash begins at 0', from(begins - MARGIN_MS)), chart('Around the crash', from(-2 * MARGIN_MS)));
}

const result = check => check.passed ? badge('ok', 'good') : badge('wrong', 'bad');

function seriesCard(check) {
  const column = read => check.samples.map(read);
  const marks = (label, colour, size) => ({ label, stroke: colour, paths: () => null, points: { show: true, size, fill: colour, space: 0 } });
  const limit = label => ({ label, stroke: '#9dbfdd' });
  const { element } = lineChart({
    x: 't (ms)', y: check.unit || 'value', height: 170, bands: [{ series: [2, 1], fill: COLOURS.band }],
    series: [limit('low'), limit('high'), { label: 'expected', stroke: COLOURS.ink, dash: [5, 3] }, marks('recorded', COLOURS.blue, 5), marks('wrong', COLOURS.fail, 9)],
    data: [column(s => s.t), column(s => s.low), column(s => s.high), column(s => s.expected), column(s => s.recorded), column(s => s.passed ? null : s.recorded)],
  });
  return h(check.passed ? 'section.card' : 'section.card.failed', null, h('div.row', null, h('h2', null, check.name), result(check)),
    !check.passed && h('p.small', null, check.samples.every(s => s.recorded == null) ? 'There is no recorded value to compare.' : check.detail), element);
}

function checksTable(checks) {
  const single = read => check => check.samples?.length === 1 ? `${read(check.samples[0])} ${check.unit ?? ''}` : '';
  return table([
    ['Check', check => check.name], ['Result', result],
    ['Expected', single(s => format.rounded(s.expected, 1)), 'n'],
    ['Allowed', single(s => `${format.rounded(s.low, 1)} to ${format.rounded(s.high, 1)}`), 'n'],
    ['Recorded', single(s => format.rounded(s.recorded, 1)), 'n'],
    ['Detail', check => check.detail ?? '', 'wide'],
  ], checks, check => !check.passed && 'failed');
}

function evidence({ stimulus, checks = [] }) {
  if (!stimulus && checks.length === 0) return h('section.card', null, empty('No stimulus or checks are kept for this trial.'));
  const failedFirst = checks.toSorted((a, b) => a.passed - b.passed), isSeries = check => check.samples?.length > 1;
  const series = passed => h(passed ? 'div.chart-grid' : 'div.chart-grid.stretched', null, checks.filter(check => isSeries(check) && check.passed === passed).map(seriesCard));
  const wrong = series(false), singles = failedFirst.filter(check => !isSeries(check));
  return [
    stimulus && stimulusCharts(stimulus),
    singles.length > 0 && card('Checks', checksTable(singles)),
    wrong.hasChildNodes() && wrong,
    series(true),
  ];
}

export function trialPage({ id }) {
  const element = h('div.stack', { id: 'trial' }), message = messageBox();
  let trial, data, conformance;

  const mark = h('button.danger', { id: 'mark-failed', onclick: () => message.attempt(async () => {
    const text = `The search will treat ${format.point(trial.point)} as a failure, for good. The trial keeps its verdict.`;
    if (!await confirmed('Mark this pass as failed?', text, 'Mark as failed')) return;
    await send('POST', '/failures', { points: [trial.point] });
    await load();
  }) }, 'Mark as failed');

  async function load() {
    trial = await get(`/trials/${encodeURIComponent(id)}`);
    const trace = (label, kind) => h('a.button', { href: url(`/trials/${trial.id}/trace`, { format: kind }), download: true }, label);
    const { median_ns: median, p99_ns: p99, max_ns: worst } = trial.send_error, { outcome } = trial;
    fill(element,
      h('section.card', null,
        h('div.row', null, h('h1', null, `Trial ${trial.id}`), format.verdict(trial.verdict), h('code', null, trial.reason), h('span.push'), mark,
          trial.has_trace ? [trace('Trace (candump)', 'candump'), trace('Trace (ASC)', 'asc')] : h('span.muted.small', null, 'No trace is kept')),
        h('p', { id: 'trial-detail' }, format.sentence(trial.detail)),
        trial.verdict === 'pass' && outcome?.reason === 'reported' &&
          h('p.message.warning', null, `This pass was marked as failed by hand in cycle ${outcome.cycle}.`),
        message.element,
        h('div.columns', null,
          facts([
            conformance && trial.point ? ['Conformance test', trial.point.parameters.test] : [trial.point?.parameters ? 'Parameters' : 'Trivial event', trial.point ? format.point(trial.point) : 'none: a control trial plays the crash alone'],
            ['When', `run ${trial.campaign}, cycle ${trial.cycle}, ${format.moment(trial.time)}`],
            trial.rig && ['Rig', `${trial.rig}: ${format.bench(trial.bench)}`],
            trial.rerun_of && ['Rerun of', h('a', { href: link(`trial/${trial.rerun_of}`) }, `trial ${trial.rerun_of}`)],
            outcome?.trial === trial.id && outcome.reruns && ['Reruns', `failed again in ${outcome.reproduced ?? 0} of ${outcome.reruns}`],
          ]),
          trial.bench.bus !== 'manual' && facts([
            ['Send-time error', `median ${format.duration(median)}, p99 ${format.duration(p99)}, worst ${format.duration(worst)}`],
            ['Play it again', h('code', null, `edrbench replay ${trial.id} --data ${shellQuoted(data)}`)],
          ]))),
      evidence(trial.evidence));
  }

  return {
    element,
    async update({ daemon, status, run }) {
      [data, conformance] = [daemon.data, run?.conformance];
      if (!trial) await load();
      // The banners speak of the run in the address, which must be this trial's.
      if (run?.id !== trial.campaign) location.replace(link(`trial/${trial.id}`, trial.campaign));
      mark.hidden = Boolean(conformance) || trial.outcome?.verdict !== 'pass' || trial.campaign !== status.campaign || !unfinished(status) || daemon.access === 'read_only';
    },
  };
}
