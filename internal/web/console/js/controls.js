import { send } from './api.js';
import { confirmed } from './dialogs.js';
import { badge, fill, h, messageBox, redraw } from './dom.js';
import * as format from './format.js';
import { notify } from './notice.js';
import { link } from './route.js';

const TONES = { running: 'good', recovering: 'bad', waiting: 'bad', paused: 'warn', pausing: 'warn', awaiting_verdicts: 'warn' };

export const unfinished = status => status.campaign !== 0 && status.state !== 'finished';

const cyclesDone = status => status.cycle - (status.pending && !status.outlining ? 1 : 0);
const hasCycles = status => status.strategy !== 'conformance' && status.mode !== 'log';

function budgetUsed(status) {
  const { trials, cycles, duration_ns: time } = status.budget;
  if (status.outlining) return status.outlined / status.outline_limit;
  if (status.complete && status.end_reason !== 'stopped') return 1;
  if (!trials && !cycles && !time) return null;
  return Math.max(trials && status.tested / trials, cycles && cyclesDone(status) / cycles, time && status.running_ns / time);
}

function countsText(status) {
  const budget = status.budget.trials ? ` of ${format.count(status.budget.trials)}` : '';
  return [
    hasCycles(status) && `cycle ${format.count(status.cycle)}${status.step_until > status.cycle ? `, running to ${format.count(status.step_until)}` : ''}`,
    `${format.count(status.tested)}${budget} tests`,
    status.outlining ? `outlining, ${status.outlined} of at most ${format.count(status.outline_limit)}` : status.outlined && `${format.count(status.outlined)} at the edges`,
    status.end_reason === 'stopped' && 'stopped',
  ].filter(Boolean).join(' · ');
}

function pausedText({ state, campaign }) {
  const when = { paused: 'is paused', awaiting_verdicts: 'pauses once this set has its verdicts' }[state];
  return `Run ${campaign} ${when ?? 'pauses after the trial in progress'}.`;
}

const resumedText = ({ mode, campaign }) => `Run ${campaign} goes on${mode === 'manual' ? ': each new set follows your verdicts on the last' : ''}.`;

/** The bar that steers the current run from every page. */
export function controlBar(element) {
  // shown is the status that the user sees. A command names its run, even if another has started since.
  let shown = {}, stepping = { from: 0, until: 0 };
  const message = messageBox();
  const command = (path, body, answer) => message.attempt(async () => {
    const status = await send('POST', path, { campaign: shown.campaign, ...body });
    if (answer) notify(answer(status));
  });
  const button = (id, label, onclick) => h('button', { id, type: 'button', onclick }, label);

  const state = h('span', { id: 'state', role: 'status' });
  const name = h('b.clip', { id: 'run-name' });
  const progress = h('progress', { max: 1, 'aria-label': 'Progress' });
  const counts = h('span.muted.clip', { id: 'counts' });
  const cycles = h('input.short', { id: 'cycles', type: 'number', min: 1, max: 1e6, value: 10, required: true, 'aria-label': 'Cycles to run' });
  const step = button('step', 'Step one cycle', () => command('/step'));
  const runCycles = h('button', { id: 'run-cycles' }, 'Run cycles');
  const pause = button('pause', 'Pause', () => command('/pause', {}, pausedText));
  const resume = button('resume', 'Resume', () => command('/resume', {}, resumedText));
  const stop = button('stop', 'Stop', async () => {
    const { campaign, name: title } = shown, text = `The results of ${format.runTitle(campaign, title)} are kept, but it cannot be resumed.`;
    if (await confirmed(`Stop run ${campaign}?`, text, 'Stop the run')) command('/stop', { campaign }, () => `Run ${campaign} has ended.`);
  });
  stop.classList.add('danger');
  const onsubmit = event => {
    event.preventDefault();
    command('/step', { cycles: cycles.valueAsNumber });
  };
  const steering = h('form.row', { onsubmit, hidden: true }, step, cycles, runCycles, pause, resume, stop);
  const start = h('a.button', { id: 'new-run', href: link('new', null), hidden: true }, 'New run');
  fill(element, h('div.bar', null, h('div.row.progress', null, state, name, progress, counts), h('div.row', null, steering, start)), message.element);

  function showProgress(status) {
    const until = status.step_until ?? 0;
    if (until !== stepping.until) stepping = { from: Math.min(cyclesDone(status), until - 1), until };
    const share = until && !status.outlining ? (cyclesDone(status) - stepping.from) / (until - stepping.from) : budgetUsed(status);
    progress.hidden = share == null;
    progress.value = share ?? 0;
    counts.textContent = status.campaign ? countsText(status) : '';
  }

  return {
    update({ daemon, status }) {
      const active = unfinished(status), held = status.paused && !status.step_until;
      if (shown.state !== status.state) message.show('');
      shown = status;
      const pausesLater = status.paused && status.state === 'awaiting_verdicts' && (status.step_until ?? 0) <= status.cycle;
      redraw(state, [status.state, status.shortfall, pausesLater], () =>
        [badge(format.words(status.state) + (pausesLater ? ', then pauses' : ''), TONES[status.state]), format.incomplete(status)]);
      name.textContent = name.title = status.campaign ? format.runTitle(status.campaign, status.name) : 'No run yet';
      showProgress(status);
      steering.hidden = !active;
      step.hidden = cycles.hidden = runCycles.hidden = !hasCycles(status);
      start.hidden = !status.serving;
      start.classList.toggle('primary', !active);
      for (const control of steering.elements) control.disabled = daemon.access === 'read_only';
      pause.disabled ||= held;
      // In an outage, Resume probes the rig at once.
      resume.disabled ||= !status.paused && !status.problem;
    },
  };
}
