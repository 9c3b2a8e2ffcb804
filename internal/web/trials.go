package web

import (
	"cmp"
	"errors"
	"math"
	"net/http"
	"slices"

	"edrbench/internal/input/suggest"
	"edrbench/internal/report"
	"edrbench/internal/report/describe"
	"edrbench/internal/store"
	"edrbench/internal/trial"
)

const (
	defaultPage = 100
	maxPage     = 1000
)

type trialList struct {
	Trials []store.Trial `json:"trials"`
}

func (h *Handler) listTrials(r *http.Request, c store.Campaign) (trialList, error) {
	kind, kindErr := queryChoice(r, "kind", "", store.Kinds())
	verdict, verdictErr := queryChoice(r, "verdict", "", []trial.Verdict{trial.Pass, trial.Fail, trial.Inconclusive, trial.Error})
	before, beforeErr := queryInt(r, "before", 0, 1, math.MaxInt)
	limit, limitErr := queryInt(r, "limit", defaultPage, 1, maxPage)
	if err := cmp.Or(kindErr, verdictErr, beforeErr, limitErr); err != nil {
		return trialList{}, err
	}
	trials, err := h.options.Store.Trials(store.Filter{
		Campaign: c.ID, Kind: kind, Verdict: verdict, Rig: r.URL.Query().Get("rig"), Before: int64(before), Limit: limit, NewestFirst: true,
	})
	return trialList{trials}, err
}

func queryChoice[S ~string](r *http.Request, name string, absent S, choices []S) (S, error) {
	choice := S(r.URL.Query().Get(name))
	switch {
	case choice == "":
		return absent, nil
	case !slices.Contains(choices, choice):
		return "", badRequest(suggest.Unknown(name, choice, choices))
	}
	return choice, nil
}

type trialDetail struct {
	store.Trial
	Bench trial.Target `json:"bench"`
	// Outcome is the archive's entry for the point, which a person may have turned into a failure.
	Outcome  *store.Outcome `json:"outcome,omitempty"`
	Evidence trial.Evidence `json:"evidence"`
	// Test names what was played.
	Test     string            `json:"test"`
	Sent     describe.Stimulus `json:"sent"`
	Commands report.Commands   `json:"commands"`
}

func (h *Handler) showTrial(r *http.Request) (detail trialDetail, err error) {
	st := h.options.Store
	id, err := pathID(r)
	if err != nil {
		return detail, err
	}
	if detail.Trial, err = st.Trial(id); err != nil {
		return detail, err
	}
	c, err := st.Campaign(detail.Campaign)
	if err == nil {
		c, err = st.OnRigOf(c, detail.Trial)
	}
	if err != nil {
		return detail, err
	}
	detail.Bench = c.Bench
	if outcome, err := st.OutcomeAt(c.ID, detail.Point); err == nil {
		detail.Outcome = &outcome
	} else if !errors.Is(err, store.ErrNotFound) {
		return detail, err
	}
	detail.Evidence, err = st.Evidence(id)
	detail.Test, detail.Commands = describe.Point(c, detail.Trial), report.CommandsFor(c, detail.Trial)
	detail.Sent = describe.Sent(c, detail.Trial, detail.Evidence)
	return detail, err
}
