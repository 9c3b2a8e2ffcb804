import { get } from '../api.js';
import { empty, facts, fill, h } from '../dom.js';
import * as format from '../format.js';
import { localizationCards } from '../localization.js';
import { doubt, support } from '../map/findings.js';
import { link } from '../route.js';
import { replayFact } from '../trial/replay.js';

function evidence(finding, trial) {
  const example = trial > 0 && h('a.example', { href: link(`trial/${trial}`) }, `Open trial ${trial}`);
  if (finding.shape !== 'crash_alone' || finding.failures > 0) return example || 'The failure was entered by hand, so no trial shows it.';
  return [example, " It was found while the ECU's ", h('a', { href: link('ecu') }, 'model'), " was learnt, so the trials' verdicts leave this check out."];
}

function summary(run, { findings, example_trials: trials, checks }, index) {
  const finding = findings[index], failed = checks.filter(check => check.findings?.includes(finding.id));
  const meanings = run.description.parameters.filter(({ name }) => name in (finding.bounds ?? {}));
  return h('section.card', null,
    h('div.row', null, h('h1', null, `Finding ${finding.id}`), h('code', null, finding.reason), doubt(finding), h('a.push', { href: link('map') }, 'All findings')),
    h('p', null, format.sentence(finding.rule)),
    facts([
      ...meanings.map(({ name, meaning }) => [name, meaning]),
      failed.length > 0 && ['Failed check', failed.map(check => h('p', null, check.text))], ['Regulation', run.description.regulation],
      ['Rests on', support(finding)], ['Evidence', evidence(finding, trials[index])],
      replayFact(finding.replay, run, run.bench),
    ]));
}

export function findingPage({ id, run: named }) {
  const element = h('div.stack', { id: 'finding' });
  let shown;
  return {
    element,
    async update({ run }) {
      // A finding's number means nothing in the next run.
      if (run && !named) return location.replace(link(`finding/${id}`, run.id));
      if (!run || shown) return;
      const explained = await get(`/campaigns/${run.id}/findings`), index = explained.findings.findIndex(finding => String(finding.id) === id);
      const path = `/campaigns/${run.id}/findings/${id}/localization`;
      const localized = explained.localized.some(lead => String(lead.finding) === id) && await get(path);
      shown = true;
      fill(element, index < 0 ? h('section.card', null, empty(`Run ${run.id} has no finding ${id}.`))
        : [summary(run, explained, index), localized && localizationCards(localized, path)]);
    },
  };
}
