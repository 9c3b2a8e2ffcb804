import { empty, fill, h } from '../dom.js';
import { mapView } from '../map/view.js';
import { matrixView } from '../matrix.js';
import { link } from '../route.js';

/** Shows the view that suits the run's kind, and a fresh one when another run takes its place. */
export function resultsPage(here) {
  const element = h('div.results');
  let view, shown;
  return {
    element,
    close: () => view?.close?.(),
    update(state) {
      const { run } = state;
      if (!run) return void fill(element, h('section.card', null, empty('There is no run yet. ', h('a', { href: link('new') }, 'Start one'), '.')));
      if (shown !== run.id) {
        view?.close?.();
        // The cycle and the zoom in the address are those of the run that the page was opened with.
        view = run.conformance ? matrixView() : mapView(run, shown ? new URLSearchParams() : here.parameters);
        shown = run.id;
        fill(element, view.element);
      }
      return view.update(state);
    },
  };
}
