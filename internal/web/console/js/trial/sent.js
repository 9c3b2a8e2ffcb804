// Charts of all that the rig did in a trial, on one axis of time.
import { COLOURS, lineChart, padded, stepped } from '../chart.js';
import { h } from '../dom.js';
import * as format from '../format.js';

const AROUND_CRASH_MS = [-200, 300];

/** Draws each moment as a line. With numbers, they can be looked up in the list below the charts. */
const momentsLayer = moments => plot => {
  const { ctx, bbox: box } = plot, unit = devicePixelRatio;
  ctx.save();
  Object.assign(ctx, { strokeStyle: COLOURS.hand, fillStyle: COLOURS.hand, lineWidth: unit, font: `600 ${11 * unit}px system-ui, sans-serif`, textAlign: 'left', textBaseline: 'top' });
  ctx.setLineDash([4 * unit, 3 * unit]);
  moments.forEach(({ t }, i) => {
    const x = plot.valToPos(t, 'x', true);
    if (x < box.left || x > box.left + box.width) return;
    ctx.beginPath();
    ctx.moveTo(x, box.top);
    ctx.lineTo(x, box.top + box.height);
    ctx.stroke();
    // Neighbours take turns in height, so that close ones stay legible.
    ctx.fillText(i + 1, x + 3 * unit, box.top + (i % 3) * 12 * unit);
  });
  ctx.restore();
};

/** A channel's steps as [times, values]. The last value holds to the end of the window. */
const columns = ({ values }, to) => [[...values.map(step => step.t), to], [...values, values.at(-1)].map(step => step.value)];

export function sentCard({ from, to, channels, moments }) {
  const charts = channels.map(channel => lineChart({
    x: 't (ms)', y: channel.unit || 'value', height: channels.length > 2 ? 120 : 170, legend: false,
    yRange: padded(1 / 8), draw: momentsLayer(moments),
    series: [{ stroke: channel.from_ecu ? COLOURS.ink : COLOURS.blue, paths: stepped }], data: columns(channel, to),
  }));
  const look = (min, max) => charts.forEach(({ plot }) => plot.setScale('x', { min, max }));
  for (const { plot } of charts) {
    plot.hooks.setSelect = [({ select: { left, width } }) => width > 0 && look(plot.posToVal(left, 'x'), plot.posToVal(left + width, 'x'))];
    plot.over.addEventListener('dblclick', () => look(from, to));
  }
  return h('section.card', { id: 'sent' },
    h('div.row', null, h('h2', null, 'Stimulus as sent'), h('span.muted.small', null, 'The first crash begins at 0. Drag to zoom.'),
      h('button.push', { onclick: () => look(...AROUND_CRASH_MS) }, 'Around the crash'), h('button', { onclick: () => look(from, to) }, 'Show all')),
    channels.map((channel, i) => h('figure', null, h('h3', null, channel.name, channel.from_ecu && h('span.muted', null, ' (sent by the ECU)')), charts[i].element)),
    moments.length > 0 && h('ol.moments', null, moments.map(({ t, label }) => h('li', null, `${format.rounded(t, 1)} ms: ${label}`))));
}
