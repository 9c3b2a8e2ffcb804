// A person's verdicts in a manual run: those that are due, and the latest that were entered.
import { get, send } from '../api.js';
import { confirmed } from '../dialogs.js';
import { h, messageBox, redraw, table } from '../dom.js';
import { draft } from '../drafts.js';
import * as format from '../format.js';
import { notify } from '../notice.js';
import { PASS } from './archive.js';

const MOST_ENTERED = 100;

/** Turns the pass of a trial that was entered by hand into a failure, if the user confirms it. */
export async function correctPass({ campaign, point }) {
  const text = `The test of ${format.point(point)} will count as a failure of run ${campaign}, for good.`;
  if (!await confirmed('Correct this pass?', text, 'Mark as failed')) return;
  await send('POST', '/verdicts', { campaign, verdicts: [{ point, verdict: 'fail' }] });
  notify('The pass was corrected to a failure.');
}

function enteredText(verdicts, left, cycle) {
  const failed = verdicts.filter(entry => entry.verdict === 'fail').length;
  const rest = left > 0 ? `The set of cycle ${cycle} needs ${left} more.` : `The set of cycle ${cycle} is complete.`;
  return `Entered ${verdicts.length - failed} pass and ${failed} fail. ${rest}`;
}

export function verdictPanel({ id: campaign, created, mode, description }) {
  const message = messageBox(), rows = h('div'), entered = h('div.stack.tight', { id: 'entered' });
  const unsent = draft('verdicts', created), chosen = unsent.read() ?? {}, keyOf = point => JSON.stringify(point);
  const enter = h('button.primary', { id: 'enter-verdicts' }, 'Enter verdicts');
  let pending = [], cycle, listedAt;

  const given = () => pending.map(point => ({ point, verdict: chosen[keyOf(point)] })).filter(entry => entry.verdict);

  function onsubmit(event) {
    event.preventDefault();
    const verdicts = given();
    if (verdicts.length === 0) return;
    const text = enteredText(verdicts, pending.length - verdicts.length, cycle);
    message.attempt(async () => {
      await send('POST', '/verdicts', { campaign, verdicts });
      for (const { point } of verdicts) delete chosen[keyOf(point)];
      unsent.write(chosen);
      notify(text);
    });
  }

  function choice(point, verdict) {
    const onchange = () => {
      chosen[keyOf(point)] = verdict;
      unsent.write(chosen);
      enter.disabled = false;
    };
    const attributes = { type: 'radio', name: pending.indexOf(point), value: verdict, checked: chosen[keyOf(point)] === verdict };
    return h('label', null, h('input', { ...attributes, onchange, 'aria-label': `${format.point(point)}: ${verdict}` }), ` ${verdict} `);
  }

  function enteredTable(trials, archive) {
    const passed = trial => archive.mark[archive.trial.lastIndexOf(trial.id)] === PASS;
    const correct = trial => h('button.link', { onclick: () => message.attempt(() => correctPass(trial)) }, 'Correct');
    return [h('h2', null, `Entered in cycle ${trials[0].cycle}`), table([
      ...format.pointColumns(description.parameters, trial => trial.point),
      ['Verdict', trial => passed(trial) ? [format.verdict('pass'), ' ', correct(trial)] : format.verdict('fail'), 'unbroken'],
    ], trials)];
  }

  const form = h('form.stack.tight', { onsubmit }, h('h2', null, 'Run these tests and enter their verdicts'), rows,
    h('div.row', null, enter, h('span.muted.small', null, 'A failure cannot be taken back.')));
  const element = h('section.card.verdicts', { hidden: true }, form, message.element, entered);

  return {
    element,
    async show(run, points, archive) {
      if (mode !== 'manual') return;
      [pending, cycle] = [points, run.cycle];
      element.hidden = points.length + run.tested === 0;
      form.hidden = points.length === 0;
      enter.disabled = given().length === 0;
      redraw(rows, points, () => table([
        ...format.pointColumns(description.parameters, point => point), ['Verdict', point => [choice(point, 'pass'), choice(point, 'fail')], 'unbroken'],
      ], points));
      if (listedAt === run.revision) return;
      const { trials } = await get(`/campaigns/${campaign}/trials`, { limit: MOST_ENTERED });
      const latest = trials.filter(trial => trial.cycle === trials[0].cycle && archive.trial.includes(trial.id)).reverse();
      listedAt = run.revision;
      redraw(entered, [latest, run.failures], () => latest.length > 0 && enteredTable(latest, archive));
    },
  };
}
