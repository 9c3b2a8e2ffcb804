import { askForToken } from './dialogs.js';

const TIMEOUT_MS = 300_000;

export class Offline extends Error {}

export function url(path, query = {}) {
  const search = new URLSearchParams(Object.entries(query).filter(([, value]) => value != null && value !== ''));
  return `api/v1${path}${search.size ? '?' : ''}${search}`;
}

// A seed has 64 bits and a JavaScript number 53, so the console holds seeds as text.
const parse = text => JSON.parse(text.replace(/"(first_seed|seed)":(\d+)/g, '"$1":"$2"'));
const stringify = value => JSON.stringify(value).replace(/"seed":"0*(\d+)"/g, '"seed":$1');

/** The API's campaign is the console's run. */
export const inConsoleWords = message => message.replace(/(?<=^|\s)campaign(?=s?\b)/g, 'run');

async function exchange(address, options, timeout = TIMEOUT_MS) {
  let response, text;
  try {
    response = await fetch(address, { ...options, signal: AbortSignal.timeout(timeout) });
    text = await response.text();
  } catch {
    throw new Offline('The daemon does not answer.');
  }
  if (response.ok) return parse(text);
  const { error, problems } = response.headers.get('Content-Type') === 'application/json' ? parse(text) : { error: `HTTP status ${response.status}` };
  throw Object.assign(new Error(inConsoleWords(error)), { status: response.status, problems });
}

export const get = (path, query, timeout) => exchange(url(path, query), {}, timeout);

/** Fired after every change, so that the page need not wait for its next poll. */
export const changes = new EventTarget();

async function sendAuthorised(method, path, body, key) {
  for (;;) {
    const token = sessionStorage.getItem('token');
    const headers = { 'Content-Type': 'application/json', 'Idempotency-Key': key, ...token && { Authorization: `Bearer ${token}` } };
    try {
      return await exchange(url(path), { method, headers, body });
    } catch (error) {
      if (error.status !== 401) throw error;
      sessionStorage.removeItem('token');
      const given = await askForToken(token != null);
      if (given == null) throw new Error('Nothing was changed: that needs the token.');
      sessionStorage.setItem('token', given);
    }
  }
}

// The key of each change that has no answer yet. If the user tries again, the daemon knows the change by its key.
const unanswered = new Map();

/** Sends a change, and asks for the token if the daemon wants one. */
export async function send(method, path, request = {}) {
  const body = stringify(request), change = `${method} ${path} ${body}`;
  if (!unanswered.has(change)) unanswered.set(change, crypto.getRandomValues(new Uint32Array(4)).join('-'));
  try {
    const answer = await sendAuthorised(method, path, body, unanswered.get(change));
    unanswered.delete(change);
    return answer;
  } finally {
    changes.dispatchEvent(new Event('change'));
  }
}

/** Asks for a dry run, which changes nothing and so needs no token. */
export const check = (path, body) => exchange(url(path), { method: 'POST', body: stringify(body) });
