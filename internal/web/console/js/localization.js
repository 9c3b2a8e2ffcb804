// What fault localisation made of one finding.
import { url } from './api.js';
import { card, disclosure, empty, facts, h, table } from './dom.js';
import * as format from './format.js';

const LISTED = 10;

// A result of an earlier version has no text of its own.
const VERBS = { not_written: 'stays', condition: 'was' };
const differenceText = ({ text, evidence, failing, passing, time_ms: time }) =>
  text ?? `${VERBS[evidence] ?? 'becomes'} ${failing} at ${time} ms, ${evidence === 'same_value' ? 'as in the passing run' : `passing ${passing}`}`;

const symbol = candidate => h('code', null, candidate.symbol);

function candidatesTable(candidates, rankPrefix = '') {
  const members = ({ members: parts, more_members: unlisted }) => parts && disclosure(format.counted(parts.length + (unlisted ?? 0), 'member'), () =>
    [candidatesTable(parts), unlisted > 0 && h('p.muted.small', null, `The result keeps only the ${parts.length} that are most suspect.`)]);
  return table([
    ['Rank', candidate => `${rankPrefix}${candidate.rank}`, 'n'],
    ['Symbol', symbol, 'wide'],
    ['Address', candidate => h('code', null, candidate.address), 'unbroken'],
    candidates.some(candidate => candidate.difference || candidate.members) && ['Difference', candidate => [candidate.difference && differenceText(candidate.difference), members(candidate)], 'wide'],
  ], candidates);
}

function method({ skipped, moment, sequence, runs, candidates }, rankPrefix) {
  if (skipped) return empty(`Not used: ${skipped}.`);
  const rest = candidates.slice(LISTED);
  return [
    facts([
      ['Time', moment ? `${moment.time_ms} ms (frame ${moment.frame})` : 'none found'],
      sequence && ['Sequence', `${sequence.function}, ${sequence.number} of ${sequence.of}${sequence.break ? `: ${sequence.break}` : ''}`],
      runs && ['Compared', `${runs.failing} failing runs with ${runs.near} passing nearby, ${runs.far} passing far away and ${runs.alone} of the crash alone`],
    ]),
    candidates.length > 0 ? candidatesTable(candidates.slice(0, LISTED), rankPrefix) : empty('No candidate.'),
    rest.length > 0 && disclosure(`and ${rest.length} more`, () => candidatesTable(rest, rankPrefix)),
  ];
}

/** The method that gave the result comes first. The other is folded away, since it often raises a false alarm. */
export function localizationCards(result, path) {
  const byValues = ['by values', () => method(result.values)], byPatterns = ['by update patterns', () => method(result.patterns, 'R')];
  const patternsLead = result.candidates.length > 0 && !result.candidates[0].difference;
  const [[leadName, lead], [otherName, other]] = patternsLead ? [byPatterns, byValues] : [byValues, byPatterns];
  return [
    h('section.card.lead', { id: 'where' }, h('h2', null, `Where to look, ${leadName}`),
      facts([
        ['Failing run', `${format.point(result.failing)}; it updates ${format.count(result.updated_addresses)} addresses`],
        result.neighbour && ['Passing neighbour', format.point(result.neighbour)],
      ]),
      lead(), result.remarks.map(remark => h('p.muted.small', null, remark))),
    card('Memory updates of the failing run',
      h('img.updates', { src: url(`${path}/picture`), alt: 'The updates over time, with the moment of the fault and the leading candidates' })),
    h('section.card', { id: 'second-opinion' }, disclosure(`A second opinion, ${otherName}`, other)),
  ];
}
