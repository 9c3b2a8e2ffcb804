// What a run says of itself: its kind, its regulation, its parameters and its checks.
import { url } from './api.js';
import { fill, h, redraw, table } from './dom.js';
import * as format from './format.js';
import { link } from './route.js';

const parametersTable = parameters => table([
  ['Parameter', parameter => h('code', null, parameter.name), 'unbroken'],
  ['Meaning', parameter => parameter.meaning, 'wide'],
  ['Range', ({ min, max, unit }) => `${min} to ${max} ${unit ?? ''}`, 'n'],
], parameters);

const checksTable = (checks, run) => table([
  ['Check', check => check.text, 'wide'],
  ['Result', check => check.result === 'inconclusive' && !run.end_reason ? 'no failure so far' : format.verdict(check.result)],
  ['Detail', check => [check.detail, (check.findings ?? []).map(id => [' ', h('a', { href: link(`finding/${id}`, run.id) }, `Finding ${id}`)])], 'wide'],
], checks, check => check.result === 'fail' && 'failed');

/** open shows the parameters and the checks at once. */
export function aboutPanel({ open = false } = {}) {
  const heading = h('div.stack.tight'), summary = h('summary'), tables = h('div.stack');
  const more = h('details', { id: 'checks', hidden: true, open }, summary, tables);
  return {
    element: h('section.card', { id: 'about' }, heading, more),
    /** checks has the results of the run's checks, once they are known. */
    show(run, checks = []) {
      const { title, tested, method, regulation, parameters, rigs } = run.description;
      redraw(heading, [run.id, run.description], () => [
        h('div.row', null, h('h1', null, title), h('span.muted.grow', null, regulation),
          h('a.button', { href: url(`/campaigns/${run.id}/report`), target: '_blank' }, 'Report')),
        h('p.small', null, `${tested} ${method} `, rigs && h('a', { href: link('rig') }, `Rigs: ${rigs.join(', ')}`)),
      ]);
      more.hidden = parameters.length + checks.length === 0;
      const failed = checks.filter(check => check.result === 'fail').length;
      fill(summary, `${parameters.length > 0 ? 'Parameters and checks' : 'Checks'}${failed ? `: ${failed} of ${checks.length} checks fail` : ''}`);
      redraw(tables, [run.id, run.end_reason, checks], () => [parameters.length > 0 && parametersTable(parameters), checks.length > 0 && checksTable(checks, run)]);
    },
  };
}
