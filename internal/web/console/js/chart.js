import uPlot from '../lib/uplot/uPlot.esm.js';
import { h } from './dom.js';
import { rounded } from './format.js';

export const COLOURS = { ink: '#17212b', blue: '#1763ad', fail: '#d94801', hand: '#a0288c', band: '#d9e8f5' };

// Okabe and Ito's colours, with dashes for those who still cannot tell them apart.
const LINES = [['#0072b2'], ['#d55e00', [8, 3]], ['#009e73', [2, 3]], ['#cc79a7', [10, 3, 2, 3]], ['#e69f00', [4, 4]], ['#56b4e9', [14, 4]]];
export const lineStyle = index => ({ stroke: LINES[index % LINES.length][0], dash: LINES[index % LINES.length][1], width: 2 });
export const pointsIfFew = { show: plot => plot.data[0].length < 30, size: 5 };
export const fromZero = (_, low, high) => [0, 1.1 * high || 1];
/** A range that is wider than the data by a share, which leaves room for the marks at its ends. */
export const padded = share => (_, low, high) => {
  const room = share * (high - low) || 1;
  return [low - room, high + room];
};
export const stepped = uPlot.paths.stepped({ align: 1 });
export const WHOLE_STEPS = [0, 1, 2, 3, 4, 5, 6].flatMap(power => [1, 2, 5].map(factor => factor * 10 ** power));

export const axis = (label, more) => ({
  label, labelSize: 18, labelFont: '12px system-ui, sans-serif', font: '11px system-ui, sans-serif', stroke: '#55616e',
  grid: { stroke: '#17212b14', width: 1 }, ticks: { show: false }, gap: 4,
  values: (_, ticks) => ticks.map(tick => rounded(tick, 3)), ...more,
});

const following = new Set();

/** Gives a plot the size() that fits its element, until it is released. */
export function followSize(element, plot, size) {
  const observer = new ResizeObserver(() => requestAnimationFrame(() => element.clientWidth > 0 && plot.setSize(size())));
  observer.observe(element);
  following.add({ element, plot, observer });
}

/** Frees the plots of pages that were left. The window's listeners would keep them. */
export function releasePlots() {
  for (const entry of following) {
    if (entry.element.isConnected) continue;
    entry.observer.disconnect();
    entry.plot.destroy();
    following.delete(entry);
  }
}

/** A chart of series over one x axis. Dragging zooms in, and a double click out. draw paints over the series. */
export function lineChart({ x, y, series, data, height = 200, xRange, yRange, wholeX, bands, draw, legend = true }) {
  const element = h('div.chart', { role: 'img', 'aria-label': `${y} over ${x}` });
  const value = (_, number) => rounded(number, 3);
  const plot = new uPlot({
    width: 300, height, bands, padding: [8, 16, 0, 0],
    legend: { show: legend, markers: { dash: (chart, index) => chart.series[index].dash ? 'dashed' : 'solid' } },
    scales: { x: { time: false, range: xRange ?? ((_, low, high) => low === high ? [low - 1, high + 1] : [low, high]) }, y: yRange ? { range: yRange } : {} },
    axes: [axis(x, { size: 20, ...wholeX && { incrs: WHOLE_STEPS } }), axis(y, { size: 46, space: 24 })],
    cursor: { y: false }, hooks: { draw: draw ? [draw] : [] },
    series: [{ label: x, value }, ...series.map(one => ({ value, points: { show: false }, ...one }))],
  }, data ?? [[], ...series.map(() => [])], element);
  followSize(element, plot, () => ({ width: element.clientWidth, height }));
  return { element, plot, setData: columns => plot.setData(columns) };
}
