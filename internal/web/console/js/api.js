import { askForToken } from './dialogs.js';

const TIMEOUT_MS = 300_000;

export class Offline extends Error {}

export function url(path, query = {}) {
  const search = new URLSearchParams(Object.entries(query).filter(([, value]) => value != null && value !== ''));
  return `api/v1${path}${search.size ? '?' : ''}${search}`;
}

// A seed has 64 bits and a JavaScript number 53, so the console holds seeds as text.
const parse = text => JSON.parse(text.replace(/"seed":(\d+)/g, '"seed":"$1"'));
const stringify = value => JSON.stringify(value).replace(/"seed":"0*(\d+)"/g, '"seed":$1');

async function exchange(address, options, timeout = TIMEOUT_MS) {
  let response, text;
  try {
    response = await fetch(address, { ...options, signal: AbortSignal.timeout(timeout) });
    text = await response.text();
  } catch {
    throw new Offline('The daemon does not answer.');
  }
  if (response.ok) return parse(text);
  const json = response.headers.get('Content-Type') === 'application/json';
  throw Object.assign(new Error(json ? parse(text).error : `HTTP status ${response.status}`), { status: response.status });
}

export const get = (path, query, timeout) => exchange(url(path, query), {}, timeout);

/** Fired after every change, so that the page need not wait for its next poll. */
export const changes = new EventTarget();

/** Sends a change, and asks for the token if the daemon wants one. */
export async function send(method, path, body = {}) {
  for (;;) {
    const token = sessionStorage.getItem('token');
    const headers = { 'Content-Type': 'application/json', ...token && { Authorization: `Bearer ${token}` } };
    try {
      const answer = await exchange(url(path), { method, headers, body: stringify(body) });
      changes.dispatchEvent(new Event('change'));
      return answer;
    } catch (error) {
      if (error.status !== 401) throw error;
      sessionStorage.removeItem('token');
      const given = await askForToken(token != null);
      if (given == null) throw new Error('Nothing was changed: that needs the token.');
      sessionStorage.setItem('token', given);
    }
  }
}

/** Asks for a dry run, which changes nothing and so needs no token. */
export const check = (path, body) => exchange(url(path), { method: 'POST', body: stringify(body) });
