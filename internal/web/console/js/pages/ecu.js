// What edrbench has learnt of the ECU, or of each ECU of a fleet.
import { get } from '../api.js';
import { card, command, empty, facts, fill, h, settings } from '../dom.js';
import * as format from '../format.js';

const UNSET = ['', '0', '0s'];

function whyNoModel(run, bench) {
  if (run.mode === 'manual') return 'The verdicts of this run are entered by hand, so no ECU was probed.';
  if (!bench.bus) return 'The model is shown once the ECU has been probed and the first control trial has passed.';
  return [
    "This ECU was not probed, so the run goes by the algorithm in the bench's settings. ",
    bench.simulated && 'The ideal simulated ECU needs no probes. ', 'To learn a model, run ', command('edrbench characterize'), '.',
  ];
}

function ecuCard(run, rig, { bench, model, model_facts: learnt }) {
  const assumed = (run.provenance.settings ?? []).filter(({ key, value }) => !UNSET.includes(value ?? '') && /^ecu\.(algorithm|wake_level|reset_time|time_zero)/.test(key));
  return card(rig.name ? `The ECU on ${rig.name}` : `The ECU of run ${run.id}`,
    h('p', null, format.bench(bench)),
    model ? [
      h('p.muted.small', null, `Learnt on ${format.moment(model.learnt)} from the records of gentle probes. A range is what the probes leave open. `
        + 'What the regulation fixes is never learnt.'),
      model.crash_alone_defects?.map(({ check }) => h('p.message.error', null, `The crash alone fails the check ${check}, so the other trials leave it out.`)),
      facts(learnt.map(fact => [format.sentence(fact.name), fact.value])),
    ] : [h('p.muted', null, whyNoModel(run, bench)), run.mode !== 'manual' && bench.bus && settings(assumed.map(({ key, value }) => [key, value]))]);
}

export function ecuPage() {
  const element = h('div.stack', { id: 'ecus' });
  let shown;
  return {
    element,
    async update({ run }) {
      const wanted = JSON.stringify([run?.id, run?.bench, run?.rigs]);
      if (shown === wanted) return;
      const rigs = run ? (await get(`/campaigns/${run.id}/rigs`)).rigs : [];
      shown = wanted;
      fill(element, run ? rigs.map(rig => rig.ecus.map(ecu => ecuCard(run, rig, ecu))) : h('section.card', null, empty('There is no run yet.')));
    },
  };
}
