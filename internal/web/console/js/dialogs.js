import { h } from './dom.js';

function ask(title, body, action) {
  return new Promise(resolve => {
    const dialog = h('dialog', { 'aria-label': title }, h('form.stack', { method: 'dialog' },
      h('h1', null, title), body,
      h('div.row', null,
        h('button.push', { type: 'button', onclick: () => dialog.close() }, 'Cancel'),
        h('button.primary', { value: 'yes' }, action))));
    dialog.addEventListener('close', () => {
      dialog.remove();
      resolve(dialog.returnValue === 'yes');
    });
    document.body.append(dialog);
    dialog.showModal();
  });
}

export const confirmed = (title, text, action) => ask(title, h('p', null, text), action);

/** Resolves to the token, or to null if the user declines. */
export async function askForToken(wrong) {
  const input = h('input', { type: 'password', required: true, pattern: '[ -~]+', autocomplete: 'off', 'aria-label': 'Token' });
  const text = 'Changes need the EDRBENCH_TOKEN that the daemon was started with. This tab keeps it until it is closed.';
  const body = [h('p', null, text), wrong && h('p.message.error', null, 'That token was not accepted.'), input];
  return await ask('Token needed', body, 'Continue') ? input.value.trim() : null;
}
