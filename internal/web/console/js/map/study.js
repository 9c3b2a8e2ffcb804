// What a run has shown besides its findings: stress-test figures, state coverage, a suite's comparison, or the clauses.
import { url } from '../api.js';
import { COLOURS, fromZero, lineChart, pointsIfFew, stepped } from '../chart.js';
import { facts, h, redraw, table } from '../dom.js';
import * as format from '../format.js';
import { link } from '../route.js';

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
      for (const [chart, ...values] of charts) chart.setData([at => at.episodes, ...values].map(value => series.map(value)));
    },
  };
}

const matrix = clauses => table([
  ['Clause', clause => h('code', { title: `${clause.text} (${clause.cite})` }, clause.id), 'unbroken'],
  ['Result', clause => format.verdict(clause.result), 'unbroken'],
  ['Detail', clause => clause.detail, 'wide'],
  ['Source', clause => clause.source],
  ['Trials', clause => clause.trials.map(id => [h('a', { href: link(`trial/${id}`) }, id), ' '])],
], clauses, clause => clause.result === 'fail' && 'failed');

export function studyPanel() {
  const title = h('h1'), figures = h('div'), clauses = h('div', { id: 'clauses' }), stress = stressCharts();
  const report = h('a.button.push', { target: '_blank' }, 'Report');
  const graph = h('img.graph', { alt: "The ECU's states and the changes between them. What is dashed is declared and was not reached." });
  return {
    element: h('section.card.study', { id: 'study', hidden: true }, h('div.row', null, title, report), figures, clauses, stress.element, graph),
    show(run, study) {
      title.textContent = study.title;
      report.href = url(`/campaigns/${run.id}/report`);
      redraw(figures, study.facts, () => facts(study.facts.map(fact => [fact.name, fact.value])));
      redraw(clauses, study.clauses ?? [], () => study.clauses ? matrix(study.clauses) : []);
      stress.element.hidden = !study.stress;
      if (study.stress) stress.show(study.stress.series);
      graph.hidden = !study.paths?.states.length;
      if (!graph.hidden) graph.src = url(`/campaigns/${run.id}/study/graph`, { revision: study.revision });
    },
  };
}
