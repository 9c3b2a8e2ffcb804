// What fault localisation made of one finding.
import { get, url } from '../api.js';
import { card, empty, facts, fill, h, table } from '../dom.js';
import * as format from '../format.js';

const LISTED = 10;
const VERBS = { not_written: 'stays', condition: 'was' };

const difference = ({ difference: d }) =>
  `${VERBS[d.evidence] ?? 'becomes'} ${d.failing} at ${d.time_ms} ms, ${d.evidence === 'same_value' ? 'as in the passing run' : `passing ${d.passing}`}`;

function methodCard(title, { skipped, moment, sequence, candidates }, rankPrefix, ...columns) {
  if (skipped) return card(title, empty(`Not used: ${skipped}.`));
  const more = candidates.length - LISTED;
  return card(title,
    facts([
      ['Time', moment ? `${moment.time_ms} ms (frame ${moment.frame})` : 'none found'],
      sequence && ['Sequence', `${sequence.function}, ${sequence.number} of ${sequence.of}${sequence.break ? `: ${sequence.break}` : ''}`],
    ]),
    candidates.length > 0 && table([
      ['Rank', c => `${rankPrefix}${c.rank}`, 'n'], ['Symbol', c => h('code', null, c.symbol)], ['Address', c => h('code', null, c.address), 'unbroken'], ...columns,
    ], candidates.slice(0, LISTED)),
    more > 0 && h('p.muted.small', null, `and ${more} more`));
}

export function findingPage({ id }) {
  const element = h('div.stack', { id: 'finding' });
  let shownRun;
  return {
    element,
    async update({ run }) {
      if (!run || run.id === shownRun) return;
      const path = `/campaigns/${run.id}/findings/${encodeURIComponent(id)}/localization`, result = await get(path);
      shownRun = run.id;
      fill(element,
        h('section.card', null,
          h('h1', null, `Finding ${id}: where to look`),
          h('p', null, format.sentence(result.rule)),
          facts([
            ['Failing run', `${format.point(result.failing)}; it updates ${format.count(result.updated_addresses)} addresses`],
            result.neighbour && ['Passing neighbour', format.point(result.neighbour)],
          ])),
        h('div.columns', null,
          methodCard('By values', result.values, '', ['Difference', difference, 'wide']),
          methodCard('By update patterns', result.patterns, 'R')),
        card('Memory updates of the failing run',
          h('img.updates', { src: url(`${path}/picture`), alt: 'The updates over time, with the moment of the fault and the leading candidates' }),
          result.remarks.map(remark => h('p.muted.small', null, remark))));
    },
  };
}
