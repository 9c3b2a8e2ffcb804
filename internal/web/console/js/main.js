// Polls the daemon and hands what it learns to the open page.
//
// A page is a function of the route that returns {element, update(state), close()}. The state is
// {daemon, status, run}, where run is the campaign being looked at, or null.
import { changes, get, Offline } from './api.js';
import { showBanners } from './banners.js';
import { releasePlots } from './chart.js';
import { controlBar } from './controls.js';
import { empty, fill, h } from './dom.js';
import { link, route } from './route.js';
import { benchmarkPage } from './pages/benchmark.js';
import { clausePage } from './pages/clause.js';
import { comparePage } from './pages/compare.js';
import { conformancePage } from './pages/conformance.js';
import { ecuPage } from './pages/ecu.js';
import { failuresPage } from './pages/failures.js';
import { findingPage } from './pages/finding.js';
import { newRunPage } from './pages/newrun.js';
import { resultsPage } from './pages/results.js';
import { rigPage } from './pages/rig.js';
import { runsPage } from './pages/runs.js';
import { trialPage } from './pages/trial.js';
import { trialsPage } from './pages/trials.js';

const POLL_MS = 1000;
const STATUS_TIMEOUT_MS = 8000;

const PAGES = new Map(Object.entries({
  map: { title: 'Results', open: resultsPage },
  finding: { title: 'Finding', open: findingPage, under: 'map' },
  clause: { title: 'Clause', open: clausePage, under: 'map' },
  trials: { title: 'Trials', open: trialsPage },
  trial: { title: 'Trial', open: trialPage, under: 'trials' },
  failures: { title: 'Known failures', open: failuresPage },
  ecu: { title: 'ECU', open: ecuPage },
  rig: { title: 'Rig', open: rigPage },
  runs: { title: 'Runs', open: runsPage },
  new: { title: 'New run', open: newRunPage, under: 'runs' },
  conformance: { title: 'Conformance', open: conformancePage },
  compare: { title: 'Compare', open: comparePage },
  benchmark: { title: 'Benchmark', open: benchmarkPage },
}));

/** A page that only says why there is nothing to show. */
const deadEnd = text => ({
  element: h('section.card', null, empty(text, ' ', h('a', { href: link('map', null) }, 'Go to the current run'), '.')), update() {}, dead: true,
});

const controls = controlBar(document.getElementById('controls'));
let state = {}, page, title, timer, polling = false, again = false;

function show(next, tab) {
  page?.close?.();
  page = next;
  fill(document.getElementById('page'), page.element).scrollTo(0, 0);
  scrollTo(0, 0);
  releasePlots();
  const nav = fill(document.getElementById('nav'), [...PAGES].filter(([, entry]) => !entry.under).map(([name, entry]) =>
    h('a', { href: link(name, page.dead ? null : route().run), 'aria-current': name === tab && 'page' }, entry.title)));
  nav.querySelector('[aria-current]')?.scrollIntoView({ inline: 'center', block: 'nearest' });
}

function navigate() {
  const here = route(), entry = PAGES.get(here.page);
  title = entry?.title ?? 'No such page';
  show(entry?.open(here) ?? deadEnd('There is no such page.'), entry?.under ?? here.page);
  poll();
}

async function refresh(open) {
  const [daemon, status] = await Promise.all([state.daemon ?? get('/daemon'), get('/status', {}, STATUS_TIMEOUT_MS)]);
  state = { ...state, daemon, status };
  controls.update(state);
  const id = !open.dead && route().run || status.campaign;
  state.run = id ? await get(`/campaigns/${id}`) : null;
  if (open !== page) return;
  showBanners(state, title);
  await open.update(state);
}

function showTrouble(error, open) {
  if (error.status === 404 && open === page && !open.dead) {
    show(deadEnd('What this page showed is not in the data folder. The history may have been cleared.'));
    again = true;
    return;
  }
  showBanners(state, title, error);
  // The daemon that comes back may have other settings.
  if (error instanceof Offline) state.daemon = null;
  else if (!error.status) console.error(error);
}

async function poll() {
  clearTimeout(timer);
  again = polling;
  if (polling) return;
  polling = true;
  const open = page;
  await refresh(open).catch(error => showTrouble(error, open));
  polling = false;
  if (again || !document.hidden) timer = setTimeout(poll, again ? 0 : POLL_MS);
}

// The second click of a double click would land on whatever the first one has brought up.
addEventListener('click', event => {
  if (event.detail < 2 || !event.target.closest('button:not(.repeats), a')) return;
  event.preventDefault();
  event.stopPropagation();
}, { capture: true });
addEventListener('hashchange', navigate);
document.addEventListener('visibilitychange', poll);
changes.addEventListener('change', poll);
navigate();
