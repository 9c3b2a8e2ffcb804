/** The address names the page, and the run if it is not the current one: #/trial/12?run=3. */
export function route() {
  const [path, query] = location.hash.slice(2).split('?');
  const [page, id] = path.split('/');
  const parameters = new URLSearchParams(query);
  return { page: page || 'map', id, run: Number(parameters.get('run')) || null, parameters };
}

/** A link that stays with the run that is being looked at, unless it is given another or null. */
export const link = (path, run = route().run) => `#/${path}${run ? `?run=${run}` : ''}`;
