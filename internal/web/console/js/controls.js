import { send } from './api.js';
import { confirmed } from './dialogs.js';
import { badge, fill, h, messageBox, redraw } from './dom.js';
import * as format from './format.js';
import { link } from './route.js';

const TONES = { running: 'good', recovering: 'bad', waiting: 'bad', paused: 'warn', pausing: 'warn', awaiting_verdicts: 'warn' };

export const unfinished = status => status.campaign !== 0 && status.state !== 'finished';

const cyclesDone = status => status.cycle - (status.pending && !status.outlining ? 1 : 0);

function budgetUsed(status) {
  const { trials, cycles, duration_ns: time } = status.budget;
  if (status.outlining) return status.outlined / status.outline_limit;
  if (status.complete && status.end_reason !== 'stopped') return 1;
  if (!trials && !cycles && !time) return null;
  return Math.max(trials && status.tested / trials, cycles && cyclesDone(status) / cycles, time && status.running_ns / time);
}

/** The bar that steers the current run from every page. */
export function controlBar(element) {
  const message = messageBox();
  const command = (path, body) => message.attempt(async () => void await send('POST', path, body));
  const button = (id, label, onclick) => h('button', { id, type: 'button', onclick }, label);

  const state = h('span', { id: 'state', role: 'status' });
  const name = h('b.clip', { id: 'run-name' });
  const progress = h('progress', { max: 1, 'aria-label': 'Progress' });
  const counts = h('span.muted', { id: 'counts' });
  const cycles = h('input.short', { id: 'cycles', type: 'number', min: 1, max: 1e6, value: 10, required: true, 'aria-label': 'Cycles to run' });
  const step = button('step', 'Step one cycle', () => command('/step'));
  const runCycles = h('button', { id: 'run-cycles' }, 'Run cycles');
  const pause = button('pause', 'Pause', () => command('/pause'));
  const resume = button('resume', 'Resume', () => command('/resume'));
  const stop = button('stop', 'Stop', async () => {
    if (await confirmed('Stop this run?', 'Its results are kept, but it cannot be resumed.', 'Stop the run')) command('/stop');
  });
  stop.classList.add('danger');
  const onsubmit = event => {
    event.preventDefault();
    command('/step', { cycles: cycles.valueAsNumber });
  };
  const steering = h('form.row', { onsubmit, hidden: true }, step, cycles, runCycles, pause, resume, stop);
  const start = h('a.button', { id: 'new-run', href: link('new', null) }, 'New run');
  fill(element, h('div.row', null, state, name, progress, counts, h('span.push'), steering, start), message.element);

  let stepping = { from: 0, until: 0 }, shown;

  function showProgress(status) {
    const until = status.step_until ?? 0;
    if (until !== stepping.until) stepping = { from: Math.min(cyclesDone(status), until - 1), until };
    const share = until && !status.outlining ? (cyclesDone(status) - stepping.from) / (until - stepping.from) : budgetUsed(status);
    progress.hidden = share == null;
    progress.value = share ?? 0;
    const budget = status.budget.trials ? ` of ${format.count(status.budget.trials)}` : '';
    counts.textContent = !status.campaign ? '' : [
      `cycle ${format.count(status.cycle)}${until ? `, running to ${format.count(until)}` : ''}`,
      `${format.count(status.tested)}${budget} tests`,
      status.outlining ? `outlining, ${status.outlined} of at most ${format.count(status.outline_limit)}` : status.outlined && `${format.count(status.outlined)} at the edges`,
      status.end_reason && format.ending(status.end_reason),
    ].filter(Boolean).join(' · ');
  }

  return {
    update({ daemon, status }) {
      const active = unfinished(status), held = ['paused', 'pausing'].includes(status.state);
      if (shown !== status.state) message.show('');
      shown = status.state;
      redraw(state, [status.state, status.shortfall], () => [badge(format.words(status.state), TONES[status.state]), format.incomplete(status)]);
      name.textContent = name.title = status.campaign ? format.runTitle(status.campaign, status.name) : 'No run yet';
      showProgress(status);
      steering.hidden = !active;
      start.classList.toggle('primary', !active);
      for (const control of steering.elements) control.disabled = daemon.access === 'read_only';
      pause.disabled ||= held;
      resume.disabled ||= status.state === 'running' && !status.step_until;
    },
  };
}
