// What a run has shown besides its findings: stress-test figures, state coverage, or a suite's comparison.
import { url } from '../api.js';
import { COLOURS, fromZero, lineChart, pointsIfFew, stepped } from '../chart.js';
import { badge, disclosure, facts, figures, h, redraw, table } from '../dom.js';
import * as format from '../format.js';
import { link } from '../route.js';

const LISTED_TESTS = 8;

const line = (label, stroke) => ({ label, stroke, width: 1.5, points: pointsIfFew });

function stressCharts() {
  const over = (y, series, more) => lineChart({ x: 'episode', y, series, wholeX: true, yRange: fromZero, height: 190, legend: series.length > 1, ...more });
  const charts = [
    [over('failures', [line('failures', COLOURS.fail)]), at => at.failures],
    [over('failure rate (%)', [line('rate', COLOURS.fail)]), at => 100 * at.failures / at.episodes],
    [over('best log-likelihood', [{ ...line('likeliest failure', COLOURS.blue), paths: stepped }], { yRange: null }), at => at.best_log_likelihood],
    [over('miss distance', [line('mean', COLOURS.blue), line('least', COLOURS.hand)]), at => at.mean_miss, at => at.least_miss],
  ];
  return {
    element: h('div.study-charts', null, charts.map(([chart]) => chart.element)),
    show(series) {
      for (const [chart, ...values] of charts) {
        chart.element.hidden = series.every(at => values[0](at) == null);
        chart.setData([at => at.episodes, ...values].map(value => series.map(value)));
      }
    },
  };
}

const STATUSES = { new: 'bad', still_failing: 'warn', fixed: 'good', not_run: 'warn', passing: 'plain' };

function suiteTables(run, { tests }) {
  const sorted = Object.keys(STATUSES).flatMap(status => tests.filter(test => test.status === status));
  const listing = some => table([
    ['Result', test => badge(format.words(test.status), STATUSES[test.status])],
    ...format.pointColumns(run.description.parameters, test => test.point),
    ['Expected', test => test.expected ? `${test.expected}${test.known ? '' : ' (predicted)'}` : '–'],
    ['Now', test => test.status === 'fixed' || test.status === 'passing' ? 'pass' : test.reason || '–'],
    ['Trial', test => test.trial ? h('a', { href: link(`trial/${test.trial}`, run.id) }, test.trial) : '–', 'n'],
  ], some);
  const first = sorted.filter(test => test.status !== 'passing' && test.status !== 'not_run').slice(0, LISTED_TESTS), rest = sorted.slice(first.length);
  return [
    figures(Object.keys(STATUSES).map(status => [format.sentence(format.words(status)), format.count(tests.filter(test => test.status === status).length)])),
    first.length > 0 && listing(first),
    rest.length > 0 && disclosure(first.length > 0 ? `and ${format.count(rest.length)} more` : 'The tests', () => listing(rest)),
  ];
}

export function studyPanel() {
  const title = h('h2'), summary = h('div.stack.tight'), stress = stressCharts();
  const graph = h('img.graph', { alt: "The ECU's states and the changes between them. What is dashed is declared and was not reached." });
  const element = h('section.card.study', { id: 'study', hidden: true }, title, summary, stress.element, graph);
  return {
    element,
    /** live is false while an earlier cycle is replayed. */
    show(run, study, live) {
      element.hidden = !study?.facts.length;
      if (element.hidden) return;
      title.textContent = live ? study.title : `${study.title}, as of the latest cycle`;
      redraw(summary, study.revision, () => study.regression ? suiteTables(run, study.regression) : facts(study.facts.map(fact => [fact.name, fact.value])));
      stress.element.hidden = !study.stress;
      if (study.stress) stress.show(study.stress.series);
      graph.hidden = !study.paths?.states.length;
      if (!graph.hidden) graph.src = url(`/campaigns/${run.id}/study/graph`, { revision: study.revision });
    },
  };
}
