// The panels beside the map.
import { send } from '../api.js';
import { COLOURS, fromZero, lineChart, pointsIfFew, stepped } from '../chart.js';
import { badge, empty, h, messageBox, redraw, table } from '../dom.js';
import * as format from '../format.js';
import { link } from '../route.js';
import { countUpTo } from './archive.js';

const LISTED_FINDINGS = 50;
// More cycles than this are drawn in groups.
const BARS = 150;

function describe(finding, trial, zoomTo, lead) {
  const { runs, failures } = finding.reproduction, { t_start: start, t_end: end } = finding.example;
  const alone = finding.shape === 'crash_alone';
  return h('article.finding', null,
    h('span.tag', null, finding.id),
    h('p', null, format.sentence(finding.rule), ' ', finding.unreproduced ? badge('unreproduced', 'warn') : finding.tentative && badge('tentative', 'warn')),
    h('p.muted.small', null, [
      alone ? 'the trials leave this check out' : format.counted(finding.failures, 'failure'),
      finding.passes_inside && `passes inside: ${finding.passes_inside}`,
      runs && `failed again in ${failures} of ${runs} reruns`,
      ...(finding.rigs ?? []).map(rig => `on ${rig.rig}, ${rig.failures} of ${rig.failures + rig.passes} failed`),
    ].filter(Boolean).join(' · ')),
    lead && h('p.small', null, h('a.localized', { href: link(`finding/${finding.id}`) }, 'Where to look'), ': ', h('code', null, lead.symbols.join(', ') || 'no candidate')),
    h('p.row.small', null,
      alone ? h('code', null, finding.replay) : zoomTo && h('button', { onclick: () => zoomTo([...finding.outline ?? [], [start, end]]) }, 'Zoom to it'),
      trial > 0 && h('a.example', { href: link(`trial/${trial}`) }, `Open trial ${trial}`)));
}

export function findingsList(explained, zoomTo) {
  if (!explained) return empty('Grouping the failures…');
  const { findings, localized, example_trials: trials } = explained, more = findings.length - LISTED_FINDINGS;
  if (findings.length === 0) return empty('No failure so far.');
  const apart = findings.findIndex(finding => finding.unreproduced);
  return [
    findings.slice(0, LISTED_FINDINGS).flatMap((finding, i) => [
      i === apart && h('h3', null, 'Failures that never came back'),
      describe(finding, trials[i], zoomTo, localized.find(lead => lead.finding === finding.id)),
    ]),
    more > 0 && empty(`The report lists ${more} more.`),
  ];
}

export function cycleCharts() {
  const small = { x: 'cycle', height: innerHeight > 950 ? 170 : 112, wholeX: true, legend: false };
  const rate = lineChart({ ...small, y: 'failures/test', yRange: fromZero, series: [{ stroke: COLOURS.fail, fill: '#d9480122', width: 1.5, points: pointsIfFew }] });
  const sigma = lineChart({
    ...small, y: 'sigma (ms)', yRange: fromZero, series: [{ stroke: COLOURS.blue, width: 1.5, paths: stepped, points: pointsIfFew }],
  });
  const title = h('h2');
  const element = h('section.card', null, title, rate.element, sigma.element);
  return {
    element,
    show(archive, sigmas, cycle) {
      const group = Math.ceil(cycle / BARS) || 1, known = countUpTo(sigmas.cycle, cycle);
      element.hidden = archive.mark.length === 0;
      title.textContent = group > 1 ? `By cycle (failures per test in groups of ${format.count(group)})` : 'By cycle';
      rate.setData(archive.failuresPerTest(cycle, group));
      sigma.element.hidden = sigmas.cycle.length === 0;
      sigma.setData([sigmas.cycle.slice(0, known), sigmas.sigma.slice(0, known)]);
    },
  };
}

/** Takes a person's verdicts on the test set of a manual run. */
export function verdictForm() {
  const message = messageBox(), rows = h('div');
  let pending = [];
  const onsubmit = event => {
    event.preventDefault();
    const given = new FormData(element);
    const verdicts = pending.map((point, i) => ({ point, verdict: given.get(i) })).filter(entry => entry.verdict);
    message.attempt(async () => {
      if (verdicts.length === 0) throw new Error('Choose pass or fail for at least one test.');
      await send('POST', '/verdicts', { verdicts });
    });
  };
  const element = h('form.card.verdicts', { onsubmit, hidden: true }, h('h2', null, 'Run these tests and enter their verdicts'), rows,
    h('div.row', null, h('button.primary', { id: 'enter-verdicts' }, 'Enter verdicts'), h('span.muted.small', null, 'A failure cannot be taken back.')),
    message.element);
  const choice = (index, verdict) =>
    h('label', null, h('input', { type: 'radio', name: index, value: verdict, 'aria-label': `${format.point(pending[index])}: ${verdict}` }), ` ${verdict} `);
  return {
    element,
    show(points) {
      pending = points;
      element.hidden = points.length === 0;
      redraw(rows, points, () => table([
        ...Object.keys(format.named(points[0] ?? {})).map(name => [format.heading(name), i => format.named(points[i])[name], 'n']),
        ['Verdict', i => [choice(i, 'pass'), choice(i, 'fail')]],
      ], [...points.keys()]));
    },
  };
}
