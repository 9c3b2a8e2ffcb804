// Each layer paints one thing on the map's canvas. A frame is {ctx, x, y, box, unit}: x and y turn
// milliseconds into canvas pixels, and unit is the canvas pixels in one CSS pixel.
import { COLOURS } from '../chart.js';
import { FAIL, PASS } from './archive.js';
import { Squares } from './squares.js';

const SHADES = ['#8fcbe6', '#74b8dc', '#58a3d2', '#3e8cc4', '#2a73b2', '#1d5a9b', '#134181', '#0a2a66'];
// With more marks in view, they become small squares.
const CROWD = 4000;

function polygon({ ctx, x, y }, corners) {
  ctx.beginPath();
  for (const [start, end] of corners) ctx.lineTo(x(start), y(end));
  ctx.closePath();
}

export function drawSpace(frame, [low, high]) {
  polygon(frame, [[low, low], [high, high], [low, high]]);
  Object.assign(frame.ctx, { fillStyle: '#1763ad0a', strokeStyle: '#aab4bf', lineWidth: frame.unit });
  frame.ctx.fill();
  frame.ctx.stroke();
}

/** Turns a prediction into a picture, one pixel to a cell. */
export function predictionImage({ t_start: across, t_end: up, percent }) {
  const pixels = new ImageData(across.cells, up.cells);
  percent.forEach((chance, cell) => {
    if (chance >= 50) pixels.data.set([245, 166, 50, 1.5 * chance], 4 * cell);
  });
  const canvas = new OffscreenCanvas(across.cells, up.cells);
  canvas.getContext('2d').putImageData(pixels, 0, 0);
  return { canvas, across, up };
}

export function drawPrediction({ ctx, x, y }, { canvas, across, up }) {
  ctx.save();
  ctx.imageSmoothingEnabled = false;
  ctx.transform(x(across.step) - x(0), 0, 0, y(up.step) - y(0), x(across.from - 0.5), y(up.from - 0.5));
  ctx.drawImage(canvas, 0, 0);
  ctx.restore();
}

function glyph(ctx, mark, x, y, size) {
  ctx.beginPath();
  if (mark === PASS) {
    ctx.arc(x, y, 0.6 * size, 0, 2 * Math.PI);
  } else {
    const corners = mark === FAIL ? [[0, -1], [1, 0], [0, 1], [-1, 0]] : [[0, -1.3], [1.2, 0.9], [-1.2, 0.9]];
    for (const [dx, dy] of corners) ctx.lineTo(x + dx * size, y + dy * size);
    ctx.closePath();
    ctx.stroke();
  }
  ctx.fill();
}

/** Draws the first `shown` outcomes, failures on top. */
export function drawMarks({ ctx, x, y, box, unit }, archive, shown, lastCycle) {
  const { t_start: starts, t_end: ends } = archive.points;
  const passes = [], failures = [], byHand = [];
  for (let i = 0; i < shown; i++) {
    const across = x(starts[i]) - box.left, down = y(ends[i]) - box.top, mark = archive.mark[i];
    if (across < 0 || across > box.width || down < 0 || down > box.height) continue;
    (mark === PASS ? passes : mark === FAIL ? failures : byHand).push(i);
  }
  const shadeOf = i => SHADES[Math.floor((archive.cycle[i] - 1) / lastCycle * SHADES.length)];
  const squares = new Squares(box);
  const paint = (indices, colourOf, side) => {
    for (const i of indices) {
      if (side) squares.put(x(starts[i]), y(ends[i]), Math.round(side * unit), colourOf(i));
      else glyph(Object.assign(ctx, { fillStyle: colourOf(i) }), archive.mark[i], x(starts[i]), y(ends[i]), 4.5 * unit);
    }
    squares.flush(ctx);
  };
  const crowded = passes.length + failures.length > CROWD;
  Object.assign(ctx, { strokeStyle: '#fff', lineWidth: 1.5 * unit });
  paint(passes, shadeOf, crowded ? 2 : 0);
  paint(failures, () => COLOURS.fail, crowded ? 3 : 0);
  paint(byHand, () => COLOURS.hand, byHand.length > CROWD ? 3 : 0);
}

export function drawFindings(frame, findings) {
  const { ctx, x, y, box, unit } = frame;
  Object.assign(ctx, {
    strokeStyle: COLOURS.ink, lineWidth: unit, font: `600 ${11 * unit}px system-ui, sans-serif`, textAlign: 'center', textBaseline: 'middle',
  });
  for (const { id, outline, tentative, example } of findings.filter(finding => finding.shape !== 'crash_alone')) {
    ctx.setLineDash(tentative ? [4 * unit, 3 * unit] : []);
    polygon(frame, outline ?? []);
    ctx.stroke();
    ctx.setLineDash([]);
    const from = [x(example.t_start), y(example.t_end)], away = 22 * unit;
    const tag = [box.left + box.width, box.top + box.height].map((edge, i) => from[i] + (from[i] > edge - 2 * away ? -away : away));
    ctx.beginPath();
    ctx.moveTo(...from);
    ctx.lineTo(...tag);
    ctx.stroke();
    for (const [radius, colour] of [[10.5, '#fff'], [9, COLOURS.ink]]) {
      ctx.beginPath();
      ctx.arc(...tag, radius * unit, 0, 2 * Math.PI);
      ctx.fillStyle = colour;
      ctx.fill();
    }
    ctx.fillStyle = '#fff';
    ctx.fillText(id, tag[0], tag[1] + unit / 2);
  }
}

export function drawPending({ ctx, x, y, unit }, points) {
  Object.assign(ctx, { strokeStyle: COLOURS.ink, lineWidth: 1.5 * unit });
  for (const point of points) ctx.strokeRect(x(point.t_start) - 4 * unit, y(point.t_end) - 4 * unit, 8 * unit, 8 * unit);
}
