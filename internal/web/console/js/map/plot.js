import uPlot from '../../lib/uplot/uPlot.esm.js';
import { axis, followSize, WHOLE_STEPS } from '../chart.js';
import { h } from '../dom.js';
import * as format from '../format.js';
import { MARK_NAMES } from './archive.js';
import { drawFindings, drawMarks, drawPending, drawPrediction, drawSpace } from './layers.js';

const NARROWEST_MS = 10;
const REACH_PX = 12;
// A window that is no wider has no room for the meaning of an axis.
const NARROW_PX = 600;
const PANS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

/** The part of a scene that follows from the run: its space, and what the axes mean. */
export function stageOf({ search, description }) {
  const label = name => {
    const meaning = description.parameters.find(parameter => parameter.name === name)?.meaning;
    return meaning && innerWidth > NARROW_PX ? `${name} (ms): ${meaning}` : `${name} (ms)`;
  };
  return { space: [search.T_Start - search.offset, search.t_0 + search.offset], labels: [label('t_start'), label('t_end')] };
}

/** The zoomable plane of t_start and t_end. It calls onOpen with a trial's id, and onView with the ranges of a zoom or with null. */
export function mapPlot({ id, onOpen, onView }) {
  const tooltip = h('div.tooltip', { hidden: true });
  const element = h('div.chart.map-plot', {
    id, tabindex: 0, role: 'application', 'aria-label': 'Map of the search space. Plus and minus zoom, arrows pan, 0 shows all.',
  });
  let scene = null, whole = [0, 1], view = [whole, whole], pointed = -1;

  const plot = new uPlot({
    width: 600, height: 400, padding: [6, 14, 0, 0], legend: { show: false },
    scales: { x: { time: false, range: () => view[0] }, y: { range: () => view[1] } },
    axes: [axis(() => scene?.labels[0] ?? '', { size: 22, space: 70, incrs: WHOLE_STEPS }), axis(() => scene?.labels[1] ?? '', { size: 50, space: 45, incrs: WHOLE_STEPS })],
    series: [{}, { paths: () => null, points: { show: false } }],
    cursor: { x: false, y: false, points: { show: false }, drag: { x: true, y: true, dist: 6, setScale: false }, bind: { dblclick: () => reset } },
    hooks: { draw: [draw], setSelect: [zoomToSelection] },
  }, [[0, 1], [0, 1]], element);
  plot.over.append(tooltip);
  followSize(element, plot, () => ({ width: element.clientWidth, height: element.clientHeight }));

  function scales({ left, top, width, height }) {
    const [[x0, x1], [y0, y1]] = view, across = width / (x1 - x0), up = height / (y1 - y0);
    return { x: ms => left + (ms - x0) * across, y: ms => top + (y1 - ms) * up };
  }

  function draw({ ctx, bbox: box }) {
    if (!scene) return;
    const frame = { ctx, box, unit: devicePixelRatio, ...scales(box) };
    ctx.save();
    ctx.beginPath();
    ctx.rect(box.left, box.top, box.width, box.height);
    ctx.clip();
    drawSpace(frame, scene.space);
    if (scene.prediction) drawPrediction(frame, scene.prediction);
    drawMarks(frame, scene.archive, scene.shown, scene.lastCycle);
    drawPending(frame, scene.pending);
    drawFindings(frame, scene.findings);
    ctx.restore();
    element.dataset.marks = scene.shown;
  }

  function setView(ranges) {
    applyView(ranges);
    onView(view.every(([low, high]) => high - low >= whole[1] - whole[0]) ? null : view);
  }

  function applyView(ranges) {
    view = ranges.map(([low, high]) => {
      const width = Math.min(Math.max(high - low, NARROWEST_MS), whole[1] - whole[0]);
      const from = Math.min(Math.max((low + high - width) / 2, whole[0]), whole[1] - width);
      return [from, from + width];
    });
    tooltip.hidden = true;
    plot.setData(plot.data);
  }

  function reset() {
    setView([whole, whole]);
  }

  function zoom(factor, centre = view.map(([low, high]) => (low + high) / 2)) {
    setView(view.map((range, i) => range.map(edge => centre[i] + (edge - centre[i]) * factor)));
  }

  function zoomToSelection({ select: { left, top, width, height } }) {
    plot.setSelect({ width: 0, height: 0 }, false);
    if (width === 0 || height === 0) return;
    pointed = -1;
    setView([[plot.posToVal(left, 'x'), plot.posToVal(left + width, 'x')], [plot.posToVal(top + height, 'y'), plot.posToVal(top, 'y')]]);
  }

  function nearest(left, top) {
    const { x, y } = scales({ left: 0, top: 0, width: plot.over.clientWidth, height: plot.over.clientHeight });
    const { t_start: starts, t_end: ends } = scene.archive.points;
    let best = -1, least = REACH_PX ** 2;
    for (let i = 0; i < scene.shown; i++) {
      const distance = (x(starts[i]) - left) ** 2 + (y(ends[i]) - top) ** 2;
      if (distance <= least) [best, least] = [i, distance];
    }
    return best;
  }

  plot.over.addEventListener('mousemove', ({ offsetX: left, offsetY: top, buttons }) => {
    pointed = scene && !buttons ? nearest(left, top) : -1;
    const trial = scene?.archive.trial[pointed];
    plot.over.classList.toggle('pointing', trial > 0);
    tooltip.hidden = pointed < 0;
    if (pointed < 0) return;
    const { archive } = scene;
    tooltip.textContent = `${format.point(archive.pointAt(pointed))}\n${MARK_NAMES[archive.mark[pointed]]}, ${archive.outline[pointed] ? 'outline' : `cycle ${archive.cycle[pointed]}`}` +
      (trial ? `\nClick to open trial ${trial}` : '');
    tooltip.style.left = `${left > plot.over.clientWidth / 2 ? left - tooltip.offsetWidth - 12 : left + 12}px`;
    tooltip.style.top = `${Math.min(top + 12, plot.over.clientHeight - tooltip.offsetHeight)}px`;
  });
  plot.over.addEventListener('mouseleave', () => { tooltip.hidden = true; });
  plot.over.addEventListener('click', () => scene?.archive.trial[pointed] && onOpen(scene.archive.trial[pointed]));
  plot.over.addEventListener('wheel', event => {
    event.preventDefault();
    zoom(event.deltaY < 0 ? 0.8 : 1.25, [plot.posToVal(event.offsetX, 'x'), plot.posToVal(event.offsetY, 'y')]);
  }, { passive: false });
  element.addEventListener('keydown', event => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const pan = PANS[event.key];
    if (pan) setView(view.map(([low, high], i) => [low, high].map(edge => edge + pan[i] * (high - low) / 5)));
    else if ('+='.includes(event.key)) zoom(0.5);
    else if (event.key === '-') zoom(2);
    else if (event.key === '0') reset();
    else return;
    event.preventDefault();
  });

  return {
    element, reset, zoom,
    /** Shows these ranges or, without any, the whole space. */
    look: ranges => applyView(ranges ?? [whole, whole]),
    /** The part of the space that is in view, as [[t_start from, to], [t_end from, to]]. */
    visible: () => view.map(range => range.map(edge => Math.round(Math.min(Math.max(edge, scene.space[0]), scene.space[1])))),
    zoomTo(corners) {
      setView([0, 1].map(i => {
        const values = corners.map(corner => corner[i]), low = Math.min(...values), high = Math.max(...values);
        return [low - (high - low) / 2 - 20, high + (high - low) / 2 + 20];
      }));
    },
    show(next) {
      const isNew = scene?.archive !== next.archive, [low, high] = next.space;
      scene = next;
      if (!isNew) return plot.redraw(false);
      whole = [low - (high - low) / 40, high + (high - low) / 40];
      applyView([whole, whole]);
    },
  };
}
