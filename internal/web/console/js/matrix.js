// The clauses of a conformance check, with their results.
import { aboutPanel } from './about.js';
import { get } from './api.js';
import { badge, figures, h, redraw, table } from './dom.js';
import * as format from './format.js';
import { link } from './route.js';

export const SOURCES = {
  primary: "the regulation's own text", secondary: 'a report of the regulation, and not its text', inferred: 'inferred from another regulation',
};

/** Until the check has ended, a clause without a verdict is only waiting for its turn. */
const resultOf = (clause, run) => clause.result === 'inconclusive' && !run.end_reason ? 'open' : clause.result;
export const clauseBadge = (clause, run) => resultOf(clause, run) === 'open' ? badge('open') : format.verdict(clause.result);

const clausesTable = (clauses, run) => table([
  ['Clause', clause => h('a', { href: link(`clause/${clause.id}`, run.id) }, clause.id), 'unbroken'],
  ['Result', clause => clauseBadge(clause, run), 'unbroken'],
  ['Demand', clause => clause.text, 'wide'],
  ['Detail', clause => clause.detail, 'wide'],
  ['Source', clause => h('span', { title: `${clause.cite}: ${SOURCES[clause.source]}` }, clause.source)],
], clauses, clause => clause.result === 'fail' && 'failed');

function totals(clauses, run) {
  const results = ['pass', 'fail', run.end_reason ? 'inconclusive' : 'open', 'not_exercised'];
  return figures(results.map(result => [format.sentence(format.words(result)), clauses.filter(clause => resultOf(clause, run) === result).length]));
}

export function matrixView() {
  const about = aboutPanel(), body = h('section.card', { id: 'clauses' });
  let study;
  return {
    element: h('div.stack', null, about.element, body),
    async update({ run }) {
      about.show(run);
      if (study?.revision !== run.revision) study = await get(`/campaigns/${run.id}/study`);
      const { clauses } = study, failed = clauses.filter(clause => clause.result === 'fail');
      redraw(body, [study, run.end_reason], () => [
        totals(clauses, run),
        failed.length > 0 && h('p.message.error', null, 'Failed: ', failed.map((clause, i) =>
          [i > 0 && ', ', h('a', { href: link(`clause/${clause.id}`, run.id) }, clause.id)])),
        clausesTable(clauses, run),
        h('p.muted.small', null, "The tests are edrbench's own. They are not the regulation's test procedure, and do not replace it."),
      ]);
    },
  };
}
