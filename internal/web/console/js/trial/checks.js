// What the judge compared in a trial: each clause's result, and each check with its samples.
import { COLOURS, lineChart, padded } from '../chart.js';
import { badge, card, disclosure, h, table } from '../dom.js';
import * as format from '../format.js';

const SAME_MOMENT_MS = 0.01;

const result = check => check.passed ? badge('ok', 'good') : badge('wrong', 'bad');
const value = (number, unit) => number == null ? 'none' : `${format.rounded(number, 1)} ${unit ?? ''}`;

/** The columns of a table in which sampleOf gives a row's sample, if it has one. */
function sampleColumns(sampleOf, unitOf) {
  const column = (heading, text) => [heading, row => sampleOf(row) ? text(sampleOf(row), unitOf(row)) : null, 'n'];
  return [
    column('Expected', (sample, unit) => value(sample.expected, unit)),
    column('Allowed', (sample, unit) => `${format.rounded(sample.low, 1)} to ${value(sample.high, unit)}`),
    column('Recorded', (sample, unit) => value(sample.recorded, unit)),
  ];
}

/** The entries of a DSSAD log form no curve, and an error of milliseconds cannot be seen over seconds. They get a table. */
const isLog = check => check.reason.startsWith('dssad');

function seriesChart(check, samples) {
  const column = read => samples.map(read);
  const marks = (label, stroke, size, fill = stroke) => ({ label, stroke, paths: () => null, points: { show: true, size, fill, space: 0 } });
  // A sample that the record lacks is marked by a ring where it was expected.
  const missing = column(s => s.passed || s.recorded != null ? null : s.expected), lacks = missing.some(expected => expected != null);
  const limit = label => ({ label, stroke: '#9dbfdd' });
  return lineChart({
    x: 't (ms)', y: check.unit || 'value', height: 170, xRange: padded(1 / 40), yRange: padded(1 / 10), bands: [{ series: [2, 1], fill: COLOURS.band }],
    series: [limit('low'), limit('high'), { label: 'expected', stroke: COLOURS.ink, dash: [5, 3] },
      marks('recorded', COLOURS.blue, 5), marks('wrong', COLOURS.fail, 9), ...lacks ? [marks('missing', COLOURS.hand, 9, '#fff')] : []],
    data: [column(s => s.t), column(s => s.low), column(s => s.high), column(s => s.expected),
      column(s => s.recorded), column(s => s.passed ? null : s.recorded), ...lacks ? [missing] : []],
  }).element;
}

function seriesCard(check, moments) {
  const samples = check.samples.toSorted((a, b) => a.t - b.t);
  const listing = () => table([
    ['t (ms)', sample => format.rounded(sample.t, 1), 'n'],
    isLog(check) && ['Sent then', sample => moments.filter(({ t }) => Math.abs(t - sample.t) < SAME_MOMENT_MS).map(({ label }) => label).join(', ') || '–'],
    ...sampleColumns(sample => sample, () => check.unit), ['Result', result],
  ], samples, sample => !sample.passed && 'failed');
  return h(check.passed ? 'section.card' : 'section.card.failed', null, h('div.row', null, h('h2', null, check.name), result(check)),
    !check.passed && h('p.small', null, samples.every(s => s.recorded == null) ? 'There is no recorded value to compare.' : check.detail),
    isLog(check) ? listing() : [seriesChart(check, samples), disclosure(format.counted(samples.length, 'sample'), listing)]);
}

const checksTable = checks => table([
  ['Check', check => check.name], ['Result', result],
  ...checks.some(check => check.samples?.length) ? sampleColumns(check => check.samples?.[0], check => check.unit) : [],
  ['Detail', check => check.detail, 'wide'],
], checks, check => !check.passed && 'failed');

const clausesTable = clauses => table([
  ['Clause', clause => h('code', null, clause.id), 'unbroken'], ['Result', clause => format.verdict(clause.result)], ['Detail', clause => clause.detail, 'wide'],
], clauses, clause => clause.result === 'fail' && 'failed');

/** The cards of a trial's checks, with what failed first. moments are those of its stimulus. */
export function checkCards({ checks: counted = [], waived = [], clauses = [] }, moments) {
  const checks = [...waived, ...counted];
  const isSeries = check => check.samples?.length > 1, singles = checks.filter(check => !isSeries(check));
  const grid = (selector, passed) => {
    const cards = checks.filter(check => isSeries(check) && check.passed === passed).map(check => seriesCard(check, moments));
    return cards.length > 0 && h(selector, null, cards);
  };
  const listed = (title, passed) => singles.some(check => check.passed === passed) && card(title, checksTable(singles.filter(check => check.passed === passed)));
  return [
    listed('Checks that failed', false), grid('div.chart-grid.stretched', false),
    clauses.length > 0 && card('Clauses', clausesTable(clauses)), listed('Checks that passed', true), grid('div.chart-grid', true),
  ];
}
