import { badge, disclosure, empty, h } from '../dom.js';
import * as format from '../format.js';
import { link } from '../route.js';

const LISTED = 50;

export const doubt = finding => finding.unreproduced ? badge('unreproduced', 'warn') : finding.tentative && badge('tentative', 'warn');

/** Says in a line how many verdicts a finding rests on. */
export function support(finding) {
  const { runs, failures } = finding.reproduction;
  return [
    finding.shape === 'crash_alone' && !finding.failures ? 'the other trials leave this check out' : format.counted(finding.failures, 'failure'),
    finding.passes_inside && `passes inside: ${finding.passes_inside}`,
    finding.failures_beside && `failures beside the bounds: ${finding.failures_beside}`,
    runs && `failed again in ${failures} of ${runs} reruns`,
    ...(finding.rigs ?? []).map(rig => `on ${rig.rig}, ${rig.failures} of ${rig.failures + rig.passes} failed`),
  ].filter(Boolean).join(' · ');
}

function entry(run, finding, trial, zoomTo, lead) {
  const { t_start: start, t_end: end } = finding.example, page = link(`finding/${finding.id}`, run.id);
  return h('article.finding', null,
    h('span.tag', null, finding.id),
    h('p', null, h('code', null, finding.reason), ' ', finding.rule, ' ', doubt(finding)),
    h('p.muted.small', null, support(finding)),
    lead && h('p.small', null, h('a.localized', { href: page }, 'Where to look'), ': ', h('code', null, lead.symbols.join(', ') || 'no candidate')),
    h('p.row.small', null,
      zoomTo && finding.shape !== 'crash_alone' && h('button.link', { onclick: () => zoomTo([...finding.outline ?? [], [start, end]]) }, 'Zoom to it'),
      h('a.details', { href: page }, 'Details'),
      trial > 0 && h('a.example', { href: link(`trial/${trial}`, run.id) }, `Open trial ${trial}`)));
}

export function findingsList(run, explained, zoomTo) {
  if (!explained) return empty('Grouping the failures…');
  const { findings, localized, example_trials: trials } = explained;
  if (findings.length === 0) return empty(run.end_reason ? 'No failure was found.' : 'No failure so far.');
  const apart = findings.findIndex(finding => finding.unreproduced);
  const entries = (from, to) => findings.slice(from, to).map((finding, i) => [
    from + i === apart && h('h3', null, 'Failures that never came back'),
    entry(run, finding, trials[from + i], zoomTo, localized.find(lead => lead.finding === finding.id)),
  ]);
  return [entries(0, LISTED), findings.length > LISTED && disclosure(`and ${findings.length - LISTED} more`, () => entries(LISTED))];
}
