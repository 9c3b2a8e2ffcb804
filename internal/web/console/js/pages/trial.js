import { get, send, url } from '../api.js';
import { unfinished } from '../controls.js';
import { confirmed } from '../dialogs.js';
import { command, empty, facts, fill, h, messageBox } from '../dom.js';
import * as format from '../format.js';
import { correctPass } from '../map/verdicts.js';
import { link } from '../route.js';
import { checkCards } from '../trial/checks.js';
import { replayFact } from '../trial/replay.js';
import { sentCard } from '../trial/sent.js';

// The name of a test with more parameters than this, such as a drive, says enough without their meanings.
const MOST_EXPLAINED = 8;

function evidence(trial) {
  const sent = trial.sent.channels.length > 0 && sentCard(trial.sent);
  if (sent || trial.evidence.checks) return [sent, checkCards(trial.evidence, trial.sent.moments)];
  return h('section.card', null, empty(trial.bench.bus === 'manual' ? 'The verdict was entered by hand, so there is no evidence.' : 'No stimulus or checks are kept for this trial.'));
}

function testFacts(trial, { mark, parameters }) {
  if (!trial.point || !mark || parameters.length > MOST_EXPLAINED) return [['Test', trial.test]];
  const values = format.named(trial.point);
  return parameters.map(({ name, unit, meaning }) => [name, [`${values[name]} ${unit ?? ''} `, h('span.muted', null, `· ${meaning}`)]]);
}

function summary(trial, run) {
  const { median_ns: median, p99_ns: p99, max_ns: worst } = trial.send_error, { outcome, commands } = trial;
  return h('div.columns', null,
    facts([
      ...testFacts(trial, run.description),
      trial.rerun_of && ['Rerun of', h('a', { href: link(`trial/${trial.rerun_of}`) }, `trial ${trial.rerun_of}`)],
      outcome?.trial === trial.id && outcome.reruns && ['Reruns', `failed again in ${outcome.reproduced ?? 0} of ${outcome.reruns}`],
    ]),
    facts([
      ['Run', [h('a', { href: link('map') }, format.runTitle(run.id, run.name)), ` (${run.description.title})`]],
      ['When', `${format.isSearch(run.description) ? `cycle ${trial.cycle}, ` : ''}${format.moment(trial.time)}`],
      trial.rig && ['Rig', `${trial.rig}: ${format.bench(trial.bench)}`],
      trial.bench.bus === 'socketcan' && ['Send-time error', `median ${format.duration(median)}, p99 ${format.duration(p99)}, worst ${format.duration(worst)}`],
      replayFact(commands.replay, run, trial.bench),
      commands.trace && ['Its frames', h('span', { id: 'trace-command' }, command(commands.trace))],
    ]));
}

async function markAsFailed({ campaign, point }) {
  const text = `Run ${campaign} will treat ${format.point(point)} as a failure, for good. The trial keeps its verdict.`;
  if (await confirmed('Mark this pass as failed?', text, 'Mark as failed')) await send('POST', '/failures', { campaign, points: [point] });
}

export function trialPage({ id }) {
  const element = h('div.stack', { id: 'trial' }), message = messageBox();
  let trial, run;

  const load = async () => { trial = await get(`/trials/${encodeURIComponent(id)}`); };
  const mark = h('button.danger', { id: 'mark-failed', hidden: true, onclick: () => message.attempt(async () => {
    await (run.mode === 'manual' ? correctPass : markAsFailed)(trial);
    await load();
    draw();
  }) }, 'Mark as failed');

  function draw() {
    const trace = (label, kind) => h('a.button', { href: url(`/trials/${trial.id}/trace`, { format: kind }), download: true }, label);
    fill(element,
      h('section.card', null,
        h('div.row', null, h('h1', null, `Trial ${trial.id}`), format.verdict(trial.verdict), h('code', null, trial.reason), h('span.push'), mark,
          trial.has_trace ? [trace('Trace (candump)', 'candump'), trace('Trace (ASC)', 'asc')] : h('span.muted.small', null, 'No trace is kept')),
        h('p', { id: 'trial-detail' }, format.sentence(trial.detail)),
        trial.verdict === 'pass' && trial.outcome?.reason === 'reported' &&
          h('p.message.warning', null, `This pass was marked as failed by hand in cycle ${trial.outcome.cycle}.`),
        message.element, summary(trial, run)),
      evidence(trial));
  }

  return {
    element,
    async update({ daemon, status, run: shown }) {
      if (!trial) await load();
      // The banners speak of the run in the address, which must be this trial's.
      if (shown?.id !== trial.campaign) return location.replace(link(`trial/${trial.id}`, trial.campaign));
      run = shown;
      if (!element.hasChildNodes()) draw();
      const takesFailures = run.mode === 'manual' || !run.conformance && run.id === status.campaign && unfinished(status);
      mark.hidden = !takesFailures || trial.outcome?.verdict !== 'pass' || daemon.access === 'read_only';
    },
  };
}
