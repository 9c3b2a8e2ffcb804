// One clause of a conformance check, and the trials that it rests on.
import { get } from '../api.js';
import { card, empty, facts, fill, h, table } from '../dom.js';
import * as format from '../format.js';
import { clauseBadge, SOURCES } from '../matrix.js';
import { link } from '../route.js';

function trialsTable(trials, clause, run) {
  // A trial may fail for another of its clauses.
  const own = trial => (trial.outcome?.feedback ?? trial.evidence).clauses?.find(result => result.id === clause.id);
  return table([
    ['Trial', trial => h('a.example', { href: link(`trial/${trial.id}`, run.id) }, `Open trial ${trial.id}`), 'unbroken'],
    ['Test', trial => trial.test, 'wide'],
    trials.some(trial => trial.rig) && ['Rig', trial => trial.rig],
    ['This clause', trial => own(trial) ? format.verdict(own(trial).result) : '–'],
    ['Detail', trial => own(trial)?.detail, 'wide'],
  ], trials, trial => own(trial)?.result === 'fail' && 'failed');
}

export function clausePage({ id }) {
  const element = h('div.stack', { id: 'clause' });
  let shown;
  return {
    element,
    async update({ run }) {
      if (!run || shown === `${run.id} ${run.revision}`) return;
      const clause = (await get(`/campaigns/${run.id}/study`)).clauses?.find(other => other.id === id);
      const trials = await Promise.all((clause?.trials ?? []).map(trial => get(`/trials/${trial}`)));
      shown = `${run.id} ${run.revision}`;
      fill(element, !clause ? h('section.card', null, empty(`Run ${run.id} has no such clause.`)) : [
        h('section.card', null,
          h('div.row', null, h('h1', null, `Clause ${clause.id}`), clauseBadge(clause, run), h('a.push', { href: link('map') }, 'All clauses')),
          facts([
            ['Demand', clause.text], ['Result', format.sentence(clause.detail)],
            ['Regulation', run.description.regulation], ['Source', `${clause.cite} (${SOURCES[clause.source]})`],
          ])),
        card('Trials', trials.length > 0 ? trialsTable(trials, clause, run) : empty('No trial has tested this clause.')),
      ]);
    },
  };
}
