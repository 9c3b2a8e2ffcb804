import { badge } from './dom.js';

const grouped = new Intl.NumberFormat('en');
export const count = value => grouped.format(value);
export const counted = (value, noun) => `${count(value)} ${noun}${value === 1 ? '' : 's'}`;
export const rounded = (value, digits = 2) => value == null ? '–' : String(Number(value.toFixed(digits)));
export const percent = share => `${rounded(100 * share, 1)} %`;
export const words = code => code.replaceAll('_', ' ');
/** Starts a text with a capital, unless it starts with a name such as delta_v. */
export const sentence = text => text.replace(/^[a-z](?![a-z]*_)/, letter => letter.toUpperCase());

/** A point's times and further parameters, side by side. */
export const named = ({ parameters, ...times }) => ({ ...times, ...parameters });
export const withUnit = (name, unit) => unit ? `${name} (${unit})` : name;

const TIMES = ['t_start', 't_end'];
export const point = given => Object.entries(named(given)).map(([name, value]) => `${name} ${value}${TIMES.includes(name) ? ' ms' : ''}`).join(', ');

/** A table's columns for the parameters of a run's description. pointOf gives a row's point, if it has one. */
export const pointColumns = (parameters, pointOf) =>
  parameters.map(({ name, unit }) => [withUnit(name, unit), row => named(pointOf(row) ?? {})[name] ?? '–', 'n']);

export const runTitle = (id, name) => name ? `Run ${id}: ${name}` : `Run ${id}`;

// Swedish dates are ISO 8601, in the browser's time zone.
export const moment = time => time ? new Date(time).toLocaleString('sv') : '–';

export function duration(ns) {
  const seconds = Math.round(ns / 1e9);
  if (ns < 1e6) return `${rounded(ns / 1e3, 0)} µs`;
  if (ns < 1e9) return `${rounded(ns / 1e6, 1)} ms`;
  if (seconds < 60) return `${rounded(ns / 1e9, 1)} s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
  return `${Math.floor(seconds / 3600)} h ${Math.floor(seconds % 3600 / 60)} min`;
}

export const bytes = size => size < 1e9 ? `${rounded(size / 1e6, 1)} MB` : `${rounded(size / 1e9, 1)} GB`;

export function bench({ bus, ecu, interface: name }) {
  const link = { socketcan: `SocketCAN on ${name}`, sim: 'In-process bus', process: 'Process bus', manual: 'Verdicts entered by hand', log: `Read from ${name}` }[bus];
  return [link ?? 'No ECU has answered yet', ecu].filter(Boolean).join(' · ');
}

/** Tells a run that chooses its tests from one that plays or reads a given list. */
export const isSearch = description => !['suite', 'conformance', 'log'].includes(description.kind);

export const verdict = name => badge(words(name), { pass: 'good', fail: 'bad', not_exercised: 'plain' }[name] ?? 'warn');

/** Marks a run that has ended without doing all that was asked of it. */
export const incomplete = run => run.end_reason && !run.complete ? [' ', badge('incomplete', 'bad')] : [];
