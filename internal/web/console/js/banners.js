import { Offline } from './api.js';
import { h, redraw } from './dom.js';
import * as format from './format.js';
import { link } from './route.js';

function simulation({ daemon, status, run }) {
  const rigIsSimulated = daemon?.simulated || status?.bench.simulated;
  if (run?.bench.bus && !run.bench.simulated) return rigIsSimulated && 'The rig is simulated, but the run shown did not use it.';
  return (rigIsSimulated || run?.bench.simulated) && 'These results say nothing about a real ECU.';
}

/** The rigs of a fleet may hold different ECUs, so none of them stands for all. */
function benchText({ status, run }) {
  const rigs = run?.description.rigs;
  return rigs ? `A fleet of ${format.counted(rigs.length, 'rig')}` : format.bench(run?.bench.bus ? run.bench : status.bench);
}

/** Shows what holds for every page: a simulated ECU, a lost connection, trouble with the rig, an incomplete run. */
export function showBanners(state, pageTitle, error) {
  const { daemon, status, run } = state;
  const simulated = simulation(state), offline = error instanceof Offline, problem = status?.problem;
  const other = run && run.id !== status.campaign && run;
  const shortfall = run?.end_reason && run.shortfall;
  const down = problem ? [] : (status?.rigs ?? []).filter(rig => ['outage', 'refused'].includes(rig.state)).map(rig => rig.name);
  const readOnly = daemon?.access === 'read_only';
  document.title = `${simulated ? '[SIMULATED] ' : ''}${pageTitle} · edrbench`;
  document.body.classList.toggle('offline', offline);
  document.getElementById('bench').textContent = status ? benchText(state) : '';
  redraw(document.getElementById('banners'), [simulated, error?.message, problem, down, shortfall, other?.id, readOnly], () => [
    simulated && h('p.banner.simulated', null, h('b', null, 'SIMULATED ECU. '), simulated),
    error && h('p.banner.alarm', { role: 'alert' }, offline
      ? [h('b', null, 'Connection lost. '), 'What you see may be out of date. Trying again…']
      : format.sentence(error.message)),
    problem && h('p.banner.alarm', { id: 'problem', role: 'alert' }, h('b', null, `${format.sentence(format.words(problem.kind))}: `),
      problem.detail, ' ', h('a', { href: link('rig', null) }, 'See the rig')),
    down.length > 0 && h('p.banner.note', { id: 'rigs-down' }, h('b', null, 'Taking no jobs: '), down.join(', '), '. ', h('a', { href: link('rig', null) }, 'See the rigs')),
    shortfall && h('p.banner.alarm', { id: 'incomplete' }, h('b', null, 'Incomplete: '), `${shortfall}.`),
    other && h('p.banner.note', { id: 'other-run' }, 'You are looking at ', h('b', null, format.runTitle(other.id, other.name)), ', which is not the current run. ',
      h('a', { href: link('map', null) }, 'Back to the current run')),
    readOnly && h('p.banner.note', null, h('b', null, 'Read-only. '), 'Restart the daemon with EDRBENCH_TOKEN set to make changes from here.'),
  ]);
}
