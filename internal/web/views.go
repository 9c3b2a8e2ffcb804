package web

import (
	"errors"
	"math"
	"net/http"

	"edrbench/internal/campaign"
	"edrbench/internal/finding"
	"edrbench/internal/report"
	"edrbench/internal/store"
	"edrbench/internal/trial"
)

// predictionCells is the most cells along each side of a prediction.
const predictionCells = 200

// sinceCycle makes a route that reads a view from the cycle that the query gives.
func sinceCycle[T any](read func(campaign int64, cycle int) (T, error)) func(*http.Request, store.Campaign) (T, error) {
	return func(r *http.Request, c store.Campaign) (view T, err error) {
		cycle, err := queryInt(r, "from_cycle", 0, 0, math.MaxInt32)
		if err != nil {
			return view, err
		}
		return read(c.ID, cycle)
	}
}

func (h *Handler) isRunning(c store.Campaign) bool {
	status := h.options.Controller.Status()
	return status.Campaign == c.ID && status.State == campaign.StateRunning
}

// summary is that of the named campaign, with the revision that it was made at.
func (h *Handler) summary(r *http.Request) (cached[report.Summary], error) {
	c, err := h.named(r)
	if err != nil {
		return cached[report.Summary]{}, err
	}
	return h.summaries.get(r.Context(), c.ID, revision(c), h.isRunning(c),
		func() (report.Summary, error) { return report.Summarize(h.options.Store, c) })
}

type findingsView struct {
	Revision int `json:"revision"`
	finding.Report
	ExampleTrials []int64              `json:"example_trials"`
	Localized     []lead               `json:"localized"`
	Checks        []report.CheckResult `json:"checks"`
}

func (h *Handler) showFindings(r *http.Request) (findingsView, error) {
	entry, err := h.summary(r)
	if err != nil {
		return findingsView{}, err
	}
	summary := entry.value
	return findingsView{entry.revision, summary.Report, summary.ExampleTrials, h.leads(summary), append([]report.CheckResult{}, summary.Checks...)}, nil
}

// axis divides a range of one parameter into cells of whole milliseconds.
type axis struct {
	From  int `json:"from"`
	Step  int `json:"step"`
	Cells int `json:"cells"`
}

func (a axis) middle(cell int) int { return a.From + cell*a.Step + a.Step/2 }

func readAxis(r *http.Request, name string, space trial.Space) (axis, error) {
	from, fromErr := queryInt(r, name+"_from", space.Low(), space.Low(), space.High())
	to, toErr := queryInt(r, name+"_to", space.High(), from, space.High())
	if err := errors.Join(fromErr, toErr); err != nil {
		return axis{}, err
	}
	step := (to-from)/predictionCells + 1
	return axis{From: from, Step: step, Cells: (to-from)/step + 1}, nil
}

type predictionKey struct {
	campaign   int64
	start, end axis
}

type prediction struct {
	Start axis `json:"t_start"`
	End   axis `json:"t_end"`
	// Percent has one row of t_start cells for each t_end cell. It is -1 outside the space.
	Percent []int `json:"percent"`
}

type predictionView struct {
	Revision int `json:"revision"`
	prediction
}

func (h *Handler) predict(r *http.Request, c store.Campaign) (predictionView, error) {
	if len(c.Search.ValueNames()) > 0 {
		return predictionView{}, refuse(http.StatusConflict, "this campaign has further parameters, so t_start and t_end alone predict nothing")
	}
	start, startErr := readAxis(r, "t_start", c.Search.Space)
	end, endErr := readAxis(r, "t_end", c.Search.Space)
	if err := errors.Join(startErr, endErr); err != nil {
		return predictionView{}, err
	}
	entry, err := h.predictions.get(r.Context(), predictionKey{c.ID, start, end}, revision(c), h.isRunning(c),
		func() (prediction, error) { return h.predictGrid(c, start, end) })
	return predictionView{entry.revision, entry.value}, err
}

func (h *Handler) predictGrid(c store.Campaign, start, end axis) (prediction, error) {
	grid := prediction{Start: start, End: end, Percent: make([]int, start.Cells*end.Cells)}
	var (
		points []trial.Point
		cells  []int
	)
	for cell := range grid.Percent {
		grid.Percent[cell] = -1
		if p := (trial.Point{Start: start.middle(cell % start.Cells), End: end.middle(cell / start.Cells)}); c.Search.Contains(p) {
			points, cells = append(points, p), append(cells, cell)
		}
	}
	chances, err := h.options.Controller.PredictFor(c.ID, points)
	for i, chance := range chances {
		grid.Percent[cells[i]] = int(math.Round(100 * chance))
	}
	return grid, err
}
