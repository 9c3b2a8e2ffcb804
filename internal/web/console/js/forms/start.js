import { check, send } from '../api.js';
import { unfinished } from '../controls.js';
import { confirmed } from '../dialogs.js';
import { fill, h, messageBox } from '../dom.js';
import * as format from '../format.js';
import { link } from '../route.js';
import { Fields } from './fields.js';

const TYPING_MS = 200;

/**
 * A form that starts a run, and shows the daemon's objections while the user types. like is the run that it repeats,
 * or null. mayStart gets the request, and can ask the user once more.
 */
export function startForm({ action, like, mayStart = async () => true }) {
  const fields = new Fields(), message = messageBox(), outcome = messageBox();
  const start = h('button.primary.push', { id: 'start' }, action);
  const element = h('form.card', { onsubmit, oninput, novalidate: true, hidden: true });
  let status, refusal, timer, checks = 0;

  /** Shows the errors and warnings in place. It gives the request if the run can start. */
  async function validate() {
    const number = ++checks, { request, problems } = fields.read();
    if (like) request.like = like;
    problems.push(...(await check('/campaigns/check', request)).problems);
    if (refusal) problems.push({ message: refusal });
    const valid = problems.every(problem => problem.warning);
    if (number === checks) {
      fields.showProblems(problems, message);
      start.disabled = !valid;
    }
    return valid && request;
  }

  function oninput() {
    clearTimeout(timer);
    timer = setTimeout(() => validate().catch(error => message.show(error.message, 'error')), TYPING_MS);
  }

  async function stopCurrent({ campaign, name }) {
    const text = `${format.runTitle(campaign, name)} is unfinished. Its results are kept, but it cannot be resumed.`;
    return await confirmed(`Stop run ${campaign}?`, text, 'Stop it and start') && send('POST', '/stop', { campaign });
  }

  function onsubmit(event) {
    event.preventDefault();
    clearTimeout(timer);
    const current = status;
    outcome.attempt(async () => {
      const request = await validate();
      if (!request || !await mayStart(request) || unfinished(current) && !await stopCurrent(current)) return;
      await send('POST', '/campaigns', { ...request, after: current.campaign });
      // The form stays until the address has changed, and must not start another run meanwhile.
      start.disabled = true;
      location.hash = link('map', null);
    });
  }

  return {
    element, fields,
    close: () => clearTimeout(timer),
    update({ daemon, status: latest }) {
      status = latest;
      refusal = daemon.access === 'read_only' ? 'The console is read-only.' : !status.serving && 'Only edrbench serve starts runs from the console.';
    },
    build(title, ...content) {
      fill(element, h('div.row', null, h('h1', null, title), start), message.element, outcome.element, content).hidden = false;
      oninput();
    },
  };
}
