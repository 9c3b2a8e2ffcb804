// Elements are built here and never parsed from markup, so whatever a user typed stays text.

/** h('a.button', {href, onclick}, ...children) makes an element. Empty children are skipped. */
export function h(selector, attributes, ...children) {
  const [tag, ...classes] = selector.split('.');
  const element = document.createElement(tag);
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith('on')) element.addEventListener(name.slice(2), value);
    else if (value === true) element.setAttribute(name, '');
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  return fill(element, children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(child => child != null && child !== false));
  return element;
}

const drawnFrom = new WeakMap();

/** Rebuilds an element only when its data has changed, which keeps focus and selected text. */
export function redraw(element, data, build) {
  const key = JSON.stringify(data);
  if (drawnFrom.get(element) === key) return;
  drawnFrom.set(element, key);
  fill(element, build());
}

export const card = (title, ...children) => h('section.card', null, h('h2', null, title), children);
export const empty = (...children) => h('p.empty', null, children);
export const badge = (text, tone) => h(tone ? `span.badge.${tone}` : 'span.badge', null, text);

const terms = pairs => pairs.filter(Boolean).map(([term, value]) => [h('dt', null, term), h('dd', null, value)]);
export const facts = pairs => h('dl.facts', null, terms(pairs));
export const figures = pairs => h('dl.figures', null, terms(pairs).map(pair => h('div', null, pair)));
export const settings = pairs => h('dl.settings', null, terms(pairs).map(pair => h(pair[1].textContent.length > 60 ? 'div.long' : 'div', null, pair)));

/** A command to copy. One click selects all of it. */
export const command = text => h('code.command', null, text);

/** A summary that opens. Its content is built when it is first needed. */
export function disclosure(summary, build) {
  const element = h('details', null, h('summary', null, summary));
  element.addEventListener('toggle', () => element.append(h('div.stack', null, build())), { once: true });
  return element;
}

/**
 * Each column is [heading, cell(row), class]. The class 'n' is for numbers, and 'wide' for sentences.
 * On a phone, a table with a wide column or many columns is shown as one block for each row.
 */
export function table(allColumns, rows, rowClass = () => null) {
  const columns = allColumns.filter(Boolean);
  const stacks = columns.length > 4 || columns.some(([, , kind]) => kind === 'wide');
  return h('div.scrolls', null, h(stacks ? 'table.stacks' : 'table', null,
    h('thead', null, h('tr', null, columns.map(([heading, , kind]) => h('th', { class: kind, scope: 'col' }, heading)))),
    h('tbody', null, rows.map(row => h('tr', { class: rowClass(row) },
      columns.map(([heading, cell, kind]) => h('td', { class: kind, 'data-label': heading }, cell(row))))))));
}

/** A place for the result of an action, next to the control that starts it. */
export function messageBox() {
  const element = h('p.message', { role: 'status' });
  const show = (text, tone = '') => {
    element.className = text ? `message ${tone}` : 'message';
    element.textContent = text ?? '';
  };
  let busy = false;
  /** Runs an action unless one is in progress, and shows the text that it returns, or its error. */
  const attempt = async action => {
    if (busy) return;
    busy = true;
    try {
      show(await action());
    } catch (error) {
      show(error.message, 'error');
    }
    busy = false;
  };
  return { element, show, attempt };
}
