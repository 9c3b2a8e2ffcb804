import { get } from '../api.js';
import { fromZero, lineChart, lineStyle, pointsIfFew } from '../chart.js';
import { badge, card, empty, facts, fill, h, redraw, table } from '../dom.js';
import * as format from '../format.js';
import { link } from '../route.js';

const RECENT = 200;
const BUS_TONES = { active: 'good', warning: 'warn' };
const RIG_TONES = { ready: 'good', idle: 'good', starting: 'warn', absent: 'warn' };

const rigTime = ({ phases }) => phases.prepare_ns + phases.play_ns + phases.readback_ns;

function health(daemon, status) {
  const { state, error_frames: errors, real_time: realTime } = status.health;
  return facts([
    !status.fleet && ['Bench', format.bench(status.bench)],
    !status.fleet && ['Bus state', state ? badge(format.words(state), BUS_TONES[state] ?? 'bad') : 'not opened yet'],
    status.problem && ['Problem', `since ${format.moment(status.problem.began)}: ${status.problem.detail}`],
    ['Error frames', format.count(errors)],
    ['Real-time priority', ['sim', 'process'].includes(status.bench.bus) ? 'not needed in virtual time' : realTime ? 'yes' : badge('no: frames may leave late', 'warn')],
    ['Timing tolerance', `${daemon.timing_tolerance_ms} ms`],
    ['Last verdict', format.moment(status.last_result)],
    ['Data folder', daemon.data],
    ['Disk', `${format.bytes(status.disk_free_bytes)} free, ${format.bytes(status.evidence_bytes)} of evidence`],
    ['Version', daemon.version],
  ]);
}

const trialsOf = (rig, run) => h('a', { href: link('trials', run, { rig: rig.name }) }, rig.name);

function rigs(all = []) {
  if (all.length === 0) return empty('No worker has joined. Start one with edrbench worker.');
  return table([
    ['Rig', rig => trialsOf(rig, null), 'unbroken'],
    ['State', rig => badge(rig.state, RIG_TONES[rig.state] ?? 'bad')],
    ['Tested', rig => format.count(rig.tested), 'n'],
    ['Failed', rig => format.count(rig.failures), 'n'],
    ['Last verdict', rig => format.moment(rig.last_result), 'unbroken'],
    ['Bus', ({ health }) => health.state ? badge(format.words(health.state), BUS_TONES[health.state] ?? 'bad') : '–'],
    ['Version', rig => rig.version ?? '–'],
    ['Bench', rig => [format.bench(rig.bench), rig.allows_locking && [' ', badge('may lock records', 'warn')], rig.detail && h('p', null, rig.detail)], 'wide'],
  ], all);
}

const rigsOfRun = (all, run) => table([
  ['Rig', rig => trialsOf(rig, run.id), 'unbroken'],
  ['Tested', rig => format.count(rig.tested), 'n'],
  ['Failed', rig => format.count(rig.failures), 'n'],
  ['ECUs', rig => rig.ecus.map(ecu => h('p', null, format.bench(ecu.bench))), 'wide'],
], all);

function incidents(all) {
  if (all.length === 0) return empty('No incident in this run. Rig faults, and what was done to recover, are listed here.');
  return table([
    ['Began', incident => format.moment(incident.began), 'unbroken'],
    ['Lasted', ({ began, ended }) => ended ? format.duration(1e6 * (new Date(ended) - new Date(began))) : badge('not over', 'bad'), 'n'],
    all.some(incident => incident.rig) && ['Rig', incident => incident.rig ?? '–', 'unbroken'],
    ['Kind', incident => format.words(incident.kind)],
    ['What happened', incident => incident.detail, 'wide'],
    ['Probes', incident => incident.probes ?? 0, 'n'],
    ['Remedies', incident => (incident.remedies ?? []).map(({ remedy, times, error }) =>
      h('p', null, `${format.words(remedy)} × ${times}`, error && ` (${error})`))],
  ], all.slice(-RECENT).reverse());
}

function tallies(all) {
  if (all.length === 0) return empty('No trial has run yet.');
  return table([
    ['Kind', tally => tally.kind], ['Verdict', tally => format.verdict(tally.verdict)], ['Reason', tally => h('code', null, tally.reason)],
    ['Trials', tally => format.count(tally.trials), 'n'], ['Rig time', tally => format.duration(rigTime(tally)), 'n'],
  ], all);
}

export function rigPage() {
  const now = h('div'), counts = h('div'), troubles = h('div'), note = h('p.muted.small');
  const timing = lineChart({
    x: 'trial', y: 'send-time error (ms)', wholeX: true, yRange: fromZero,
    series: [...['median', 'p99', 'worst'].map((label, i) => ({ label, ...lineStyle(i), points: pointsIfFew })), { label: 'tolerance', stroke: '#55616e', dash: [3, 3] }],
  });
  const fleet = h('div', { id: 'rigs' }), fleetCard = h('div', { hidden: true }, card('Rigs of the fleet now', fleet));
  const earlierFleet = h('div', { id: 'earlier-rigs', hidden: true });
  let charted;

  return {
    element: h('div.stack', null, earlierFleet, fleetCard,
      h('div.columns', null, card('State now', now), card('Trials of this run', counts)),
      card(`Timing of the last ${RECENT} trials`, note, timing.element), card('Incidents and recoveries', troubles)),
    async update({ daemon, status, run }) {
      fleetCard.hidden = !status.fleet;
      redraw(fleet, [status.rigs], () => rigs(status.rigs));
      redraw(now, [status.bench, status.health, status.problem, status.last_result, format.bytes(status.disk_free_bytes)], () => health(daemon, status));
      redraw(counts, run?.tallies ?? [], () => tallies(run?.tallies ?? []));
      redraw(troubles, run?.incidents ?? [], () => incidents(run?.incidents ?? []));
      const wanted = JSON.stringify([run?.id, run?.tallies, status.campaign]);
      if (charted === wanted) return;
      const recent = run ? (await get(`/campaigns/${run.id}/trials`, { limit: RECENT })).trials : [];
      const played = recent.filter(trial => trial.phases.play_ns > 0).reverse();
      earlierFleet.hidden = !run?.rigs || run.id === status.campaign && status.fleet;
      if (!earlierFleet.hidden) fill(earlierFleet, card(`Rigs of run ${run.id}`, rigsOfRun((await get(`/campaigns/${run.id}/rigs`)).rigs, run)));
      charted = wanted;
      timing.element.hidden = played.length === 0;
      note.textContent = played.length === 0 ? 'The rig has played no trial in this run.'
        : `How far frames left from their planned times.${['sim', 'process'].includes(run.bench.bus) ? ' This bus runs in virtual time.' : ''}`;
      timing.setData([played.map(trial => trial.id), ...['median_ns', 'p99_ns', 'max_ns'].map(key => played.map(trial => trial.send_error[key] / 1e6)),
        played.map(() => run.resolution_ms)]);
    },
  };
}
