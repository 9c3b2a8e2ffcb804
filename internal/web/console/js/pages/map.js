import { get, Offline, url } from '../api.js';
import { empty, figures, h, messageBox, redraw } from '../dom.js';
import * as format from '../format.js';
import { archiveOf, countUpTo } from '../map/archive.js';
import { predictionImage } from '../map/layers.js';
import { mapPlot } from '../map/plot.js';
import { cycleCharts, findingsList, verdictForm } from '../map/side.js';
import { studyPanel } from '../map/study.js';
import { link } from '../route.js';

const key = (kind, text) => [h(`span.key.${kind}`), text];
const further = run => (run.search.parameters ?? []).map(parameter => parameter.name);
const hasMap = run => !run.search.episode && !run.conformance;
const noSigmas = () => ({ cycle: [], sigma: [] });

export function mapPage() {
  // replayed is the cycle that the slider was moved to, or null to follow the run.
  let run, archive, pending = [], replayed = null, explained, prediction, studied, sigmas = noSigmas(), closed = false;
  const loading = new Set();

  const plot = mapPlot({ onOpen: trial => { location.hash = link(`trial/${trial}`); } });
  const hint = h('p.map-hint');
  plot.element.append(hint);
  const outlines = h('input', { type: 'checkbox', checked: true, onchange: paint });
  const predicted = h('input', { type: 'checkbox', checked: true, onchange: paint });
  const slider = h('input.grow', { id: 'replay', type: 'range', min: 0, max: 0, oninput: () => replay(slider.valueAsNumber) });
  const position = h('output', { for: 'replay' });
  const latest = h('button', { onclick: () => replay(run.cycle) }, 'Latest');
  const report = h('a.button', { target: '_blank' }, 'Report');
  const pendingKey = h('span', null, '□ proposed');
  const totals = h('section.card', { id: 'totals' }), findings = h('div.stack', { id: 'findings' });
  const findingsTitle = h('h2', null, 'Findings');
  const message = messageBox(), findingsCard = h('section.card.findings', null, findingsTitle, message.element, findings);
  const charts = cycleCharts(), verdicts = verdictForm(), study = studyPanel();
  const predictedKey = h('label', null, predicted, key('predicted', 'predicted to fail'));

  const space = h('section.card.space', null,
    h('div.row', null, h('h1', null, 'Search space'),
      h('button.push', { onclick: () => plot.zoom(0.5), 'aria-label': 'Zoom in' }, '+'),
      h('button', { onclick: () => plot.zoom(2), 'aria-label': 'Zoom out' }, '−'),
      h('button', { onclick: plot.reset }, 'Show all'), report),
    h('div.row.legend', null,
      h('span', null, key('ramp', 'pass, early to late cycle')), h('span', null, key('fail', 'failure')),
      h('span', null, key('hand', 'entered by hand')), pendingKey, h('label', null, outlines, key('outline', 'findings')), predictedKey),
    plot.element,
    h('div.row.replay', null, h('label', { for: 'replay' }, 'Replay'), slider, position, latest));
  const body = h('div.map-page', null,
    h('div.stack.map-main', null, study.element, space),
    h('div.stack.map-side', null, verdicts.element, totals, findingsCard, charts.element));
  const nothing = h('section.card', { hidden: true }, empty('There is no run yet. ', h('a', { href: link('new') }, 'Start one'), '.'));

  function replay(cycle) {
    replayed = cycle < run.cycle ? cycle : null;
    paint();
  }

  function paint() {
    if (closed || !archive) return;
    const live = replayed == null, cycle = replayed ?? run.cycle, { T_Start: from, t_0: to, offset } = run.search;
    plot.show({
      archive, space: [from - offset, to + offset], shown: countUpTo(archive.cycle, cycle), lastCycle: Math.max(run.cycle, archive.cycle.at(-1) ?? 0),
      pending: live ? pending : [],
      findings: live && outlines.checked && explained?.findings || [],
      prediction: live && predicted.checked && prediction?.image,
    });
    slider.max = run.cycle;
    slider.value = cycle;
    position.textContent = `cycle ${format.count(cycle)} of ${format.count(run.cycle)}`;
    latest.disabled = live;
    pendingKey.hidden = pending.length === 0;
    const blank = archive.mark.length === 0;
    hint.classList.toggle('large', blank);
    if (live && pending.length > 0) hint.textContent = 'The proposed tests wait for your verdicts.';
    else if (blank) hint.textContent = run.end_reason ? 'This run ended before its first test.' : 'No test has a verdict yet. If the run is paused, step or resume it.';
    else if (live && further(run).length > 0) hint.textContent = `A projection: the map leaves out ${further(run).join(', ')}.`;
    else if (live) hint.textContent = 'Drag to zoom; click a mark to open it.';
    else hint.textContent = 'Findings and the prediction are drawn at the latest cycle only.';

    const [passes, failures, added, overridden] = archive.totals(cycle);
    const gap = live && hasMap(run) && explained?.coverage.trials ? `${format.rounded(explained.coverage.largest_gap.distance_ms, 0)} ms` : '–';
    const shown = [['Tests run', format.count(passes + failures)], ['Failures found', format.count(failures + overridden)],
      ['Added by hand', format.count(added)], ['Largest gap', gap]];
    redraw(totals, shown, () => figures(shown));
    findingsTitle.textContent = explained?.findings.length ? format.counted(explained.findings.length, 'finding') : 'Findings';
    redraw(findings, [run.id, explained?.findings], () => findingsList(explained, hasMap(run) && plot.zoomTo));
    study.element.hidden = !studied?.facts.length;
    if (!study.element.hidden) study.show(run, studied);
    if (run.conformance) charts.element.hidden = true;
    else charts.show(archive, sigmas, cycle);
  }

  /** Loads one of the slower views without holding up the map. */
  async function inBackground(name, path, query, keep) {
    if (loading.has(name)) return;
    loading.add(name);
    const wanted = archive;
    try {
      const view = await get(`/campaigns/${wanted.id}/${path}`, query);
      if (archive === wanted && keep(view) !== false) paint();
    } catch (error) {
      if (!(error instanceof Offline)) message.show(`The ${name} could not be computed: ${error.message}`, 'error');
    }
    loading.delete(name);
  }

  function loadSlowViews() {
    const { revision, cycle } = run;
    if (explained?.revision !== revision) {
      inBackground('findings', 'findings', {}, view => explained?.revision !== view.revision && (explained = view));
    }
    if (studied?.revision !== revision) {
      inBackground('study', 'study', {}, view => studied?.revision !== view.revision && (studied = view));
    }
    if (sigmas.upTo !== cycle) {
      inBackground('sigma', 'sigma', { from_cycle: Math.max(sigmas.upTo ?? 0, sigmas.cycle.at(-1) ?? 0) + 1 }, view => {
        sigmas = { upTo: cycle, cycle: sigmas.cycle.concat(view.cycle), sigma: sigmas.sigma.concat(view.sigma) };
      });
    }
    const visible = plot.visible(), [[left, right], [bottom, top]] = visible;
    if (!predictedKey.hidden && predicted.checked && (prediction?.revision !== revision || prediction.area !== String(visible))) {
      inBackground('prediction', 'prediction', { t_start_from: left, t_start_to: right, t_end_from: bottom, t_end_to: top }, view => {
        prediction = { revision: view.revision, area: String(visible), image: predictionImage(view) };
      });
    }
  }

  let painted;
  return {
    element: [body, nothing],
    close() { closed = true; },
    async update(state) {
      body.hidden = !state.run;
      nothing.hidden = !body.hidden;
      if (!state.run) return;
      const fresh = await archiveOf(state.run);
      if (closed) return;
      if (fresh !== archive) [replayed, explained, prediction, studied, sigmas, painted] = [null, null, null, null, noSigmas(), null];
      [run, archive] = [state.run, fresh];
      pending = state.status.campaign === run.id && run.mode === 'manual' && state.status.pending || [];
      verdicts.show(pending);
      space.hidden = !hasMap(run);
      findingsCard.hidden = Boolean(run.conformance);
      predictedKey.hidden = !hasMap(run) || further(run).length > 0;
      report.href = url(`/campaigns/${run.id}/report`);
      if (painted !== `${run.revision} ${pending.length}`) paint();
      painted = `${run.revision} ${pending.length}`;
      loadSlowViews();
    },
  };
}
