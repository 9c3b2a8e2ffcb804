import { check, get, send } from '../api.js';
import { unfinished } from '../controls.js';
import { confirmed } from '../dialogs.js';
import { fill, h, messageBox } from '../dom.js';
import { Fields, seedValue } from '../form.js';
import * as format from '../format.js';
import { link } from '../route.js';

const HOUR_NS = 3600e9;
const TYPING_MS = 200;

export function newRunPage({ parameters }) {
  const fields = new Fields(), message = messageBox();
  const start = h('button.primary', { id: 'start' }, 'Start the run');
  const element = h('form.card', { onsubmit, oninput, novalidate: true });
  let status, readOnly, groups, timer, checks = 0;

  function build(daemon, { name, mode, budget, search }) {
    groups = fields.search(search);
    fill(element,
      h('div.row', null, h('h1', null, 'New run'), h('a.button.push', { href: link('runs') }, 'Cancel'), start),
      message.element,
      h('fieldset', null, h('legend', null, 'Run'),
        fields.text('name', 'Name', name, 'optional'),
        fields.choice('search.strategy', 'Strategy', daemon.strategies.map(strategy => [strategy, strategy]), search.strategy),
        fields.text('search.seed', 'Seed', search.seed, 'blank: drawn and recorded', seedValue),
        fields.choice('mode', 'Verdicts', [['rig', 'from the rig'], ['manual', 'entered by hand']], mode),
        fields.choice('paused', 'At the start', [['yes', 'wait, paused'], ['no', 'run at once']], 'yes', null, text => text === 'yes')),
      h('fieldset', null, h('legend', null, 'End after the first of'),
        fields.number('budget.trials', 'Tests', budget.trials, '0 for no limit'),
        fields.number('budget.cycles', 'Cycles', budget.cycles, '0 for no limit'),
        fields.number('budget.duration_ns', 'Running time (h)', budget.duration_ns / HOUR_NS, '0 for no limit', hours => Math.round(hours * HOUR_NS))),
      groups);
    oninput();
  }

  /** Shows the daemon's errors and warnings in place, and tells whether the run can start. */
  async function validate() {
    const number = ++checks, { problems } = await check('/campaigns/check', fields.read());
    const valid = problems.every(problem => problem.warning);
    if (number === checks) {
      message.show(fields.showProblems(problems).map(problem => problem.message).join('\n'), 'error');
      start.disabled = readOnly || !valid;
    }
    return valid;
  }

  function oninput() {
    for (const group of groups) group.hidden = !element.elements['search.strategy'].value.startsWith(group.name);
    clearTimeout(timer);
    timer = setTimeout(() => validate().catch(error => message.show(error.message, 'error')), TYPING_MS);
  }

  async function onsubmit(event) {
    event.preventDefault();
    clearTimeout(timer);
    try {
      if (!await validate()) return;
      if (unfinished(status)) {
        const text = `${format.runTitle(status.campaign, status.name)} is unfinished. Its results are kept, but it cannot be resumed.`;
        if (!await confirmed('Stop the current run?', text, 'Stop it and start')) return;
        await send('POST', '/stop');
      }
      await send('POST', '/campaigns', fields.read());
      location.hash = link('map', null);
    } catch (error) {
      message.show(error.message, 'error');
    }
  }

  return {
    element,
    close: () => clearTimeout(timer),
    async update({ daemon, status: latest }) {
      [status, readOnly] = [latest, daemon.access === 'read_only'];
      const like = Number(parameters.get('like'));
      if (!groups) build(daemon, like ? await get(`/campaigns/${like}`) : daemon.defaults);
    },
  };
}
