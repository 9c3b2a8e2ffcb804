import { get, send } from '../api.js';
import { unfinished } from '../controls.js';
import { card, empty, h, messageBox, redraw, table } from '../dom.js';
import { draft } from '../drafts.js';
import * as format from '../format.js';
import { archiveOf, FAIL, MANUAL, OVERRIDE, PASS } from '../map/archive.js';
import { link } from '../route.js';

const LISTED = 500;
const SOURCES = { [FAIL]: 'tested (hil)', [MANUAL]: 'added by hand (manual)', [OVERRIDE]: 'pass marked as failed (override)' };
const EFFECTS = {
  added: 'added to the run', marked: 'marked as failed in the current cycle', overridden: 'passed earlier and now marked as failed',
  waiting: 'kept for the next run', already_known: 'already known',
};

function summarise(additions) {
  return Object.entries(EFFECTS).map(([effect, text]) => [additions.filter(addition => addition.effect === effect).length, text])
    .filter(([count]) => count > 0).map(([count, text]) => `${format.count(count)} ${text}.`).join('\n');
}

function listing(run, archive) {
  const failures = archive ? [...archive.mark.keys()].filter(i => archive.mark[i] !== PASS) : [];
  if (failures.length === 0) return empty('No failure is known. Those that the rig finds appear here, with those that you add.');
  const times = run.description.mark ? run.description.parameters.filter(({ name }) => name in archive.points) : [];
  return [
    h('p.muted', null, format.counted(failures.length, 'failure'), failures.length > LISTED ? `; the latest ${LISTED} are listed, and Runs has all as CSV` : ', the latest first'),
    table([
      ...format.pointColumns(times, i => archive.pointAt(i)),
      ['Cycle', i => archive.cycle[i], 'n'],
      ['Source', i => SOURCES[archive.mark[i]]],
      ['Trial', i => archive.trial[i] ? h('a', { href: link(`trial/${archive.trial[i]}`) }, archive.trial[i]) : '–', 'n'],
    ], failures.slice(-LISTED).reverse()),
  ];
}

/** Says why lines of two times cannot be added while this run is shown. */
function obstacle(status, run) {
  if (run && run.id !== status.campaign) {
    return [`Run ${run.id} has ended, and takes no more failures. `, h('a', { href: link('failures', null) }, 'Add them to the current or the next run'), '.'];
  }
  if (!unfinished(status)) return null;
  if (run.conformance) return 'A conformance check takes no failures by hand.';
  if (run.search.parameters || run.search.episode) return "This run's tests have more than two times. To report one, open its trial and mark it as failed.";
  return null;
}

export function failuresPage() {
  const message = messageBox(), target = h('p.muted', { id: 'failure-target' }), waiting = h('section.card', { hidden: true }), list = h('div', { id: 'failure-list' });
  const unsent = draft('failures', 'any run');
  const text = h('textarea', {
    id: 'failure-lines', rows: 8, required: true, placeholder: '-4025, -300', spellcheck: 'false', oninput: () => unsent.write(text.value),
  }, unsent.read());
  const add = h('button.primary', { id: 'add-failures', disabled: true }, 'Add failures');
  // campaign is the run that the page says the failures will join. It is undefined if they wait for the next.
  let campaign;
  const onsubmit = event => {
    event.preventDefault();
    message.attempt(async () => {
      const { additions } = await send('POST', '/failures', { campaign, text: text.value });
      text.value = '';
      unsent.write(null);
      return summarise(additions);
    });
  };
  const form = h('form.card', { onsubmit }, h('h1', null, 'Add failures found by other means'),
    h('label', { for: 'failure-lines' }, 'One ', h('code', null, 't_start, t_end'), ' to a line, in whole milliseconds'), text, target,
    h('div.row', null, add, h('span.muted.small', null, 'A failure can never be removed.')), message.element);

  return {
    element: h('div.columns.narrow-first', null, h('div.stack', null, form, waiting), card('Known failures', list)),
    async update({ daemon, status, run }) {
      const refusal = obstacle(status, run);
      campaign = unfinished(status) ? status.campaign : undefined;
      add.disabled = text.disabled = Boolean(refusal) || daemon.access === 'read_only';
      redraw(target, [run?.id, campaign, status.cycle], () => refusal ?? (campaign
        ? `They join cycle ${status.cycle} of run ${campaign}. A tuple that passed is marked as failed; its trial keeps the rig's verdict.`
        : 'No run is in progress, so they wait for the next one.'));
      const [archive, { points }] = await Promise.all([run && archiveOf(run), get('/failures/waiting')]);
      redraw(list, [run?.id, run?.failures, run?.added, run?.outline_failures], () => listing(run, archive));
      waiting.hidden = points.length === 0;
      redraw(waiting, points.length, () => [
        h('h2', null, `Waiting for the next run: ${format.count(points.length)}`),
        table([['Test', format.point]], points.slice(-LISTED)),
      ]);
    },
  };
}
