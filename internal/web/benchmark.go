package web

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"sync"
	"time"

	"edrbench/internal/search"
	"edrbench/internal/search/benchmark"
)

// The daemon shares its machine with the rig, so it takes a smaller benchmark than `edrbench bench`.
const (
	maxBenchmarkTests = 100_000
	maxBenchmarkTime  = 15 * time.Minute
)

type jobState string

const (
	jobNone      jobState = "none"
	jobRunning   jobState = "running"
	jobDone      jobState = "done"
	jobCancelled jobState = "cancelled"
	jobFailed    jobState = "failed"
)

type benchmarkView struct {
	State  jobState          `json:"state"`
	Done   int               `json:"done"`
	Total  int               `json:"total"`
	Error  string            `json:"error,omitempty"`
	Report *benchmark.Report `json:"report,omitempty"`
	// Options are those of the latest benchmark or, before the first, the defaults.
	Options benchmark.Options `json:"options"`
	// Offered lists the strategies that a benchmark can compare.
	Offered []string `json:"offered"`
}

// benchmarkJob is the daemon's one benchmark.
type benchmarkJob struct {
	mu    sync.Mutex
	view  benchmarkView
	stop  context.CancelFunc
	ended chan struct{}
}

func (j *benchmarkJob) snapshot() benchmarkView {
	j.mu.Lock()
	defer j.mu.Unlock()
	view := j.view
	view.Offered = search.Names()
	return view
}

func (j *benchmarkJob) start(options benchmark.Options) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.view.State == jobRunning && reflect.DeepEqual(j.view.Options, options) {
		return nil
	} else if j.view.State == jobRunning {
		return refuse(http.StatusConflict, "a benchmark is in progress; wait for it or cancel it")
	}
	ctx, stop := context.WithTimeout(context.Background(), maxBenchmarkTime)
	ended := make(chan struct{})
	j.view, j.stop, j.ended = benchmarkView{State: jobRunning, Options: options, Total: options.Seeds * len(options.Strategies)}, stop, ended
	go func() {
		defer close(ended)
		defer stop()
		j.finish(benchmark.Run(ctx, options, j.advance))
	}()
	return nil
}

func (j *benchmarkJob) advance(done, total int) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.view.Done, j.view.Total = done, total
}

func (j *benchmarkJob) finish(report benchmark.Report, err error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	switch {
	case err == nil:
		j.view.State, j.view.Report = jobDone, &report
	case errors.Is(err, context.Canceled):
		j.view.State = jobCancelled
	case errors.Is(err, context.DeadlineExceeded):
		j.view.State, j.view.Error = jobFailed, fmt.Sprintf("it took longer than %v; use `edrbench bench`", maxBenchmarkTime)
	default:
		j.view.State, j.view.Error = jobFailed, err.Error()
	}
}

// cancel returns when the job has ended.
func (j *benchmarkJob) cancel() {
	j.mu.Lock()
	stop, ended := j.stop, j.ended
	j.mu.Unlock()
	if stop != nil {
		stop()
		<-ended
	}
}

func (h *Handler) showBenchmark(*http.Request) (benchmarkView, error) {
	return h.benchmark.snapshot(), nil
}

func (h *Handler) cancelBenchmark(*http.Request) (benchmarkView, error) {
	h.benchmark.cancel()
	return h.benchmark.snapshot(), nil
}

func (h *Handler) benchmarkDefaults() benchmark.Options {
	options := benchmark.DefaultOptions()
	options.Search, options.Workers = h.configured().request().Search.Settings, 1
	// The benchmark has its own landscape, which the bench's strategy need not suit.
	options.Search.Strategy = search.EA
	return options
}

func (h *Handler) startBenchmark(r *http.Request) (benchmarkView, error) {
	options := h.benchmarkDefaults()
	if err := readJSON(r, &options); err != nil {
		return benchmarkView{}, err
	}
	if err := options.Validate(); err != nil {
		return benchmarkView{}, badRequest(err)
	}
	if tests := options.Seeds * options.Cycles * options.Search.EA.PopSize; tests > maxBenchmarkTests {
		return benchmarkView{}, refuse(http.StatusBadRequest,
			"seeds × cycles × popsize is %d tests; the daemon's limit is %d, and `edrbench bench` takes more", tests, maxBenchmarkTests)
	}
	err := h.benchmark.start(options)
	return h.benchmark.snapshot(), err
}
