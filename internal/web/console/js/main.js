// Polls the daemon and hands what it learns to the open page.
//
// A page is a function of the route that returns {element, update(state), close()}. The state is
// {daemon, status, run}, where run is the campaign being looked at, or null.
import { changes, get, Offline } from './api.js';
import { showBanners } from './banners.js';
import { controlBar } from './controls.js';
import { empty, fill, h } from './dom.js';
import { link, route } from './route.js';
import { benchmarkPage } from './pages/benchmark.js';
import { failuresPage } from './pages/failures.js';
import { findingPage } from './pages/finding.js';
import { mapPage } from './pages/map.js';
import { newRunPage } from './pages/newrun.js';
import { rigPage } from './pages/rig.js';
import { runsPage } from './pages/runs.js';
import { trialPage } from './pages/trial.js';
import { trialsPage } from './pages/trials.js';

const POLL_MS = 1000;
const STATUS_TIMEOUT_MS = 8000;

const PAGES = new Map(Object.entries({
  map: { title: 'Map', open: mapPage },
  finding: { title: 'Finding', open: findingPage, under: 'map' },
  runs: { title: 'Runs', open: runsPage },
  new: { title: 'New run', open: newRunPage, under: 'runs' },
  failures: { title: 'Known failures', open: failuresPage },
  trials: { title: 'Trials', open: trialsPage },
  trial: { title: 'Trial', open: trialPage, under: 'trials' },
  rig: { title: 'Rig', open: rigPage },
  benchmark: { title: 'Benchmark', open: benchmarkPage },
}));
const NO_PAGE = { title: 'No such page', open: () => ({ element: empty('There is no such page.'), update() {} }) };

const controls = controlBar(document.getElementById('controls'));
let state = {}, page, title, timer, polling = false, again = false;

function navigate() {
  const here = route();
  const entry = PAGES.get(here.page) ?? NO_PAGE;
  page?.close?.();
  page = entry.open(here);
  title = entry.title;
  fill(document.getElementById('page'), page.element).scrollTo(0, 0);
  fill(document.getElementById('nav'), [...PAGES].filter(([, tab]) => !tab.under).map(([name, tab]) =>
    h('a', { href: link(name), 'aria-current': name === (entry.under ?? here.page) && 'page' }, tab.title)));
  poll();
}

async function refresh() {
  const open = page, chosen = route().run;
  const [daemon, status] = await Promise.all([state.daemon ?? get('/daemon'), get('/status', {}, STATUS_TIMEOUT_MS)]);
  state = { ...state, daemon, status };
  controls.update(state);
  const id = chosen ?? status.campaign;
  state.run = id ? await get(`/campaigns/${id}`) : null;
  if (open !== page) return;
  showBanners(state, title);
  await page.update(state);
}

async function poll() {
  clearTimeout(timer);
  again = polling;
  if (polling) return;
  polling = true;
  try {
    await refresh();
  } catch (error) {
    showBanners(state, title, error);
    // The daemon that comes back may have other settings.
    if (error instanceof Offline) state.daemon = null;
    else if (!error.status) console.error(error);
  }
  polling = false;
  if (again || !document.hidden) timer = setTimeout(poll, again ? 0 : POLL_MS);
}

addEventListener('hashchange', navigate);
document.addEventListener('visibilitychange', poll);
changes.addEventListener('change', poll);
navigate();
