// The results of a run that has findings: its map, and the panels beside it.
import { aboutPanel } from '../about.js';
import { get, Offline } from '../api.js';
import { empty, figures, h, messageBox, redraw } from '../dom.js';
import * as format from '../format.js';
import { link, remember } from '../route.js';
import { archiveOf, countUpTo } from './archive.js';
import { cycleCharts } from './cycles.js';
import { findingsList } from './findings.js';
import { predictionImage } from './layers.js';
import { mapPlot, stageOf } from './plot.js';
import { studyPanel } from './study.js';
import { verdictPanel } from './verdicts.js';

const key = (kind, text) => [h(`span.key.${kind}`), text];

function zoomIn(parameters) {
  const edges = parameters.get('zoom')?.split('_').map(Number);
  return edges?.length === 4 && edges.every(Number.isFinite) ? [edges.slice(0, 2), edges.slice(2)] : null;
}

/** parameters may hold the cycle and the zoom at which the view was left. */
export function mapView(run, parameters) {
  const hasMap = Boolean(run.description.mark), searches = format.isSearch(run.description), isLog = run.mode === 'log';
  const predicts = hasMap && searches && !run.search.parameters;
  // replayed is the cycle that the slider was moved to, or null to follow the run.
  let replayed = /^\d+$/.test(parameters.get('cycle')) ? Number(parameters.get('cycle')) : null;
  let archive, pending = [], explained, prediction, studied, sigmas = { cycle: [], sigma: [] }, painted, closed = false;
  const loading = new Set();

  const plot = mapPlot({
    id: 'map',
    onOpen: trial => { location.hash = link(`trial/${trial}`); },
    onView: view => remember({ zoom: view?.flat().map(Math.round).join('_') }),
  });
  const hint = h('p.map-hint');
  plot.element.append(hint);
  const outlines = h('input', { type: 'checkbox', checked: true, onchange: paint });
  const predicted = h('input', { type: 'checkbox', checked: true, onchange: paint });
  const slider = h('input.grow', { id: 'replay', type: 'range', min: 0, max: 0, oninput: () => replay(slider.valueAsNumber) });
  const position = h('output', { for: 'replay' });
  const latest = h('button', { onclick: () => replay(run.cycle) }, 'Latest');
  const pendingKey = h('span', null, '□ proposed');
  const totals = h('section.card', { id: 'totals' }), findings = h('div.stack', { id: 'findings' }), findingsTitle = h('h2');
  const message = messageBox(), about = aboutPanel({ open: isLog && !hasMap }), charts = cycleCharts(), verdicts = verdictPanel(run), study = studyPanel();

  const space = h('section.card.space', { hidden: !hasMap },
    h('div.row', null, h('p.small.grow', null, run.description.mark),
      h('button.repeats', { onclick: () => plot.zoom(0.5), 'aria-label': 'Zoom in' }, '+'),
      h('button.repeats', { onclick: () => plot.zoom(2), 'aria-label': 'Zoom out' }, '−'),
      h('button', { onclick: plot.reset }, 'Show all')),
    h('div.row.legend', null,
      h('span', null, key('ramp', searches ? 'pass, early to late cycle' : 'pass')), h('span', null, key('fail', 'failure')),
      searches && h('span', null, key('hand', 'entered by hand')), pendingKey, h('label', null, outlines, key('outline', 'findings')),
      predicts && h('label', null, predicted, key('predicted', 'predicted to fail'))),
    plot.element,
    searches && h('div.row.replay', null, h('label', { for: 'replay' }, 'Replay'), slider, position, latest));
  const element = h('div.map-page', null,
    h('div.stack.map-main', null, about.element, study.element, space),
    h('div.stack.map-side', null, verdicts.element, totals, h('section.card.findings', null, findingsTitle, message.element, findings), searches && charts.element));

  function replay(cycle) {
    replayed = cycle < run.cycle ? cycle : null;
    remember({ cycle: replayed });
    paint();
  }

  function hintText(live) {
    if (live && pending.length > 0) return 'The proposed tests wait for your verdicts.';
    if (archive.mark.length === 0) return run.end_reason ? 'No test of this run has a place on the map.' : 'No test has a verdict yet. If the run is paused, step or resume it.';
    return live ? 'Drag to zoom; click a mark to open it.' : 'Findings and the prediction are drawn at the latest cycle only.';
  }

  function paintMap(cycle, live) {
    plot.show({
      ...stageOf(run), archive, shown: countUpTo(archive.cycle, cycle), lastCycle: Math.max(run.cycle, archive.cycle.at(-1) ?? 0),
      pending: live ? pending : [],
      findings: live && outlines.checked && explained?.findings || [],
      prediction: live && predicted.checked && prediction?.image,
    });
    slider.max = run.cycle;
    slider.value = cycle;
    position.textContent = `cycle ${format.count(cycle)} of ${format.count(run.cycle)}`;
    latest.disabled = live;
    pendingKey.hidden = pending.length === 0;
    hint.classList.toggle('large', archive.mark.length === 0);
    hint.textContent = hintText(live);
  }

  function paintPanels(cycle, live) {
    // A log's crashes need not have a place on the map.
    const [passes, failures, added, overridden] = isLog ? [run.judged - run.failures, run.failures, 0, 0] : archive.totals(cycle);
    const gap = live && explained?.coverage.trials ? `${format.rounded(explained.coverage.largest_gap.distance_ms, 0)} ms` : '–';
    const shown = [[isLog ? 'Crashes judged' : 'Tests run', format.count(passes + failures)], ['Failures found', format.count(failures + overridden)],
      (added > 0 || hasMap && searches) && ['Added by hand', format.count(added)], hasMap && searches && ['Largest gap', gap]];
    const outlined = cycle === run.cycle && run.outlined > 0
      && `Of these, ${format.counted(run.outlined, 'test')} with ${format.counted(run.outline_failures, 'failure')} came after the search, at the edges.`;
    redraw(totals, [shown, outlined], () => [figures(shown), outlined && h('p.muted.small', null, outlined),
      isLog && h('a.small', { href: link('trials') }, 'The evidence of each crash')]);
    findingsTitle.textContent = live && explained?.findings.length ? format.counted(explained.findings.length, 'finding') : 'Findings';
    redraw(findings, [live, run.end_reason, explained?.findings, explained?.localized], () => live
      ? findingsList(run, explained, hasMap && plot.zoomTo)
      : empty('Findings rest on all verdicts, so they are not replayed. ', h('button.link', { onclick: () => replay(run.cycle) }, 'Go to the latest cycle')));
    about.show(run, explained?.checks);
    study.show(run, studied, live);
    charts.show(archive, sigmas, cycle);
  }

  function paint() {
    if (closed || !archive) return;
    const live = replayed == null || replayed >= run.cycle, cycle = live ? run.cycle : replayed;
    paintMap(cycle, live);
    paintPanels(cycle, live);
  }

  /** Loads one of the slower views without holding up the map. */
  async function inBackground(path, query, keep) {
    if (loading.has(path)) return;
    loading.add(path);
    try {
      if (keep(await get(`/campaigns/${run.id}/${path}`, query)) !== false) paint();
    } catch (error) {
      if (!(error instanceof Offline)) message.show(`The ${path} could not be computed: ${error.message}`, 'error');
    }
    loading.delete(path);
  }

  function loadSlowViews() {
    const { revision, cycle } = run;
    if (explained?.revision !== revision) inBackground('findings', {}, view => explained?.revision !== view.revision && (explained = view));
    if (studied?.revision !== revision) inBackground('study', {}, view => studied?.revision !== view.revision && (studied = view));
    if (searches && sigmas.upTo !== cycle) {
      inBackground('sigma', { from_cycle: Math.max(sigmas.upTo ?? 0, sigmas.cycle.at(-1) ?? 0) + 1 }, view => {
        sigmas = { upTo: cycle, cycle: sigmas.cycle.concat(view.cycle), sigma: sigmas.sigma.concat(view.sigma) };
      });
    }
    const visible = plot.visible(), [[left, right], [bottom, top]] = visible;
    if (predicts && predicted.checked && (prediction?.revision !== revision || prediction.area !== String(visible))) {
      inBackground('prediction', { t_start_from: left, t_start_to: right, t_end_from: bottom, t_end_to: top }, view => {
        prediction = { revision: view.revision, area: String(visible), image: predictionImage(view) };
      });
    }
  }

  return {
    element,
    close() { closed = true; },
    async update(state) {
      const fresh = await archiveOf(state.run), first = !archive;
      if (closed) return;
      [run, archive] = [state.run, fresh];
      pending = state.status.campaign === run.id && run.mode === 'manual' && state.status.pending || [];
      const version = JSON.stringify([run.revision, run.description.rigs, pending.length]);
      if (painted !== version) paint();
      painted = version;
      if (first) plot.look(zoomIn(parameters));
      loadSlowViews();
      await verdicts.show(run, pending, archive);
    },
  };
}
