// Browsers limit how often the address may be replaced.
const REMEMBER_MS = 300;

/** The address names the page, and the run if it is not the current one: #/trial/12?run=3. */
export function route() {
  const [path, query] = location.hash.slice(2).split('?');
  const [page, id] = path.split('/');
  const parameters = new URLSearchParams(query);
  return { path, page: page || 'map', id, run: Number(parameters.get('run')) || null, parameters };
}

function address(path, parameters) {
  const query = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value != null && value !== ''));
  return `#/${path}${query.size ? '?' : ''}${query}`;
}

/** A link that stays with the run that is being looked at, unless it is given another or null. */
export const link = (path, run = route().run, parameters = {}) => address(path, { run, ...parameters });

let unwritten = null;

function write() {
  if (unwritten?.hash === location.hash) {
    const { path, parameters } = route();
    history.replaceState(null, '', address(path, { ...Object.fromEntries(parameters), ...unwritten.parameters }));
  }
  unwritten = null;
}

/** Keeps a page's own state in its address, for Back and for a reload. A null value is removed. */
export function remember(parameters) {
  if (unwritten?.hash !== location.hash) {
    unwritten = { hash: location.hash };
    setTimeout(write, REMEMBER_MS);
  }
  unwritten.parameters = { ...unwritten.parameters, ...parameters };
}

// A click may leave the page.
addEventListener('click', write, { capture: true });
