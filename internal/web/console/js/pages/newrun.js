import { get } from '../api.js';
import { h } from '../dom.js';
import * as format from '../format.js';
import { searchFieldsets } from '../forms/search.js';
import { startForm } from '../forms/start.js';
import { link } from '../route.js';

const HOUR_NS = 3600e9;
const HOURS = { min: 0, max: 100_000, scale: hours => Math.round(hours * HOUR_NS) };

export function newRunPage({ parameters }) {
  const like = Number(parameters.get('like')) || null, form = startForm({ action: 'Start the run', like }), { fields } = form;

  function build(daemon, { name, mode, budget, search }) {
    const source = like ? `run ${like}` : 'the bench file', known = search.error_hit_set, groups = searchFieldsets(fields, search);
    // The run's own strategy is always offered, so that no other takes its place unseen.
    const strategies = [...new Set([...daemon.strategies, search.strategy])]
      .map(strategy => [strategy, strategy === 'suite' ? `the suite of ${like ? source : 'this daemon'}` : strategy]);
    form.build(like ? `Repeat run ${like}` : 'New run',
      h('p.muted', null, `The settings are those of ${source}. `,
        !like && ['To check the regulation clause by clause, use ', h('a', { href: link('conformance', null) }, 'Conformance'), '.']),
      h('fieldset', null, h('legend', null, 'Run'),
        fields.text('name', 'Name', name, 'optional'),
        fields.choice('search.strategy', 'Strategy', strategies, search.strategy),
        fields.seed('search.seed', 'Seed', search.seed, 'blank: drawn and recorded'),
        fields.choice('mode', 'Verdicts', [['rig', 'from the rig'], ['manual', 'entered by hand']], mode),
        fields.choice('paused', 'At the start', [['yes', 'wait, paused'], ['no', 'run at once']], 'yes', null, text => text === 'yes'),
        known.length > 0 && fields.choice('search.error_hit_set', 'Known failures',
          [['keep', `the ${format.count(known.length)} of ${source}`], ['drop', 'none']], 'keep', 'to begin with', text => text === 'keep' ? null : [])),
      h('fieldset', null, h('legend', null, 'End after the first of'),
        fields.number('budget.trials', 'Tests', budget.trials, '0 for no limit', { min: 0 }),
        fields.number('budget.cycles', 'Cycles', budget.cycles, '0 for no limit', { min: 0 }),
        fields.number('budget.duration_ns', 'Running time (h)', budget.duration_ns / HOUR_NS, '0 for no limit', HOURS)),
      groups);
    const strategy = form.element.elements['search.strategy'];
    const showGroups = () => {
      for (const group of groups) group.hidden = !strategy.value.startsWith(group.name);
    };
    strategy.addEventListener('input', showGroups);
    showGroups();
  }

  return {
    element: form.element,
    close: form.close,
    async update(state) {
      form.update(state);
      if (!form.element.hidden) return;
      const request = like ? await get(`/campaigns/${like}/again`) : state.daemon.defaults;
      if (request.conformance) location.replace(link('conformance', null, { like }));
      else build(state.daemon, request);
    },
  };
}
