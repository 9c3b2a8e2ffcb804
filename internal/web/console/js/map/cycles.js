import { COLOURS, fromZero, lineChart, pointsIfFew, stepped } from '../chart.js';
import { h } from '../dom.js';
import * as format from '../format.js';
import { countUpTo } from './archive.js';

// More cycles than this are drawn in groups.
const BARS = 150;

/** The share of failures and the mutation step, over the cycles of a search. */
export function cycleCharts() {
  const small = { x: 'cycle', height: innerHeight > 1000 ? 170 : 112, wholeX: true, legend: false };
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
