import { get } from '../api.js';
import { confirmed } from '../dialogs.js';
import { card, empty, fill, h, redraw } from '../dom.js';
import * as format from '../format.js';
import { startForm } from '../forms/start.js';
import { matrixView } from '../matrix.js';
import { listRuns, runsTable } from '../runlist.js';

const mayStart = ({ conformance }) => !conformance.allow_locking ||
  confirmed('Lock records for good?', 'A locked record cannot be overwritten, so these tests can spend the ECU.', 'Allow locking');

export function conformancePage({ parameters }) {
  const like = Number(parameters.get('like')) || null, form = startForm({ action: 'Start the check', like, mayStart }), { fields } = form;
  const list = h('div', { id: 'conformance-checks' }), shownMatrix = h('div', { hidden: true });
  let matrix, matrixRun;

  function build({ topics, allows_locking: allowsLocking }, { name, search, conformance }) {
    const locking = [['no', 'leave them out'], ...allowsLocking ? [['yes', 'play them']] : []];
    form.build(like ? `Repeat run ${like}` : 'New conformance check',
      h('p.muted', null, "edrbench learns the ECU's algorithm, plays a test for each clause of the bench's regulation, and gives each clause a result."),
      h('fieldset', null, h('legend', null, 'Check'),
        fields.text('name', 'Name', name, 'optional'),
        fields.seed('search.seed', 'Seed', search.seed, 'blank: drawn and recorded'),
        fields.choice('conformance.allow_locking', 'Tests that lock records', locking, 'no',
          allowsLocking ? 'they spend the ECU' : 'they need serve --allow-locking', text => text === 'yes'),
        fields.some('conformance.only', 'Topics', topics.map(topic => [topic, format.words(topic)]), conformance?.only ?? topics)));
  }

  return {
    element: h('div.stack', null, form.element, card('Checks so far', list), shownMatrix),
    close: form.close,
    async update(state) {
      const { daemon, status, run } = state;
      form.update(state);
      if (form.element.hidden) build(daemon.conformance, like ? await get(`/campaigns/${like}/again`) : daemon.defaults);
      const checks = (await listRuns(status)).filter(other => other.conformance);
      redraw(list, [status.state, checks.map(check => [check.id, check.tested, check.end_reason])], () =>
        checks.length > 0 ? runsTable(checks, status, run) : empty('No conformance check has run in this data folder.'));
      shownMatrix.hidden = !run?.conformance;
      if (shownMatrix.hidden) return;
      if (matrixRun !== run.id) {
        [matrix, matrixRun] = [matrixView(), run.id];
        fill(shownMatrix, matrix.element);
      }
      await matrix.update(state);
    },
  };
}
