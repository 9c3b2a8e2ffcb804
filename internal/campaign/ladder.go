package campaign

import (
	"slices"
	"time"

	"edrbench/internal/store"
	"edrbench/internal/trial"
)

const (
	firstBackoff = time.Second
	// remediesEvery is the number of waits after which the remedies are tried again.
	remediesEvery = 10
	// storedProbes is how many control trials of one outage are stored. The rest are only counted.
	storedProbes = 20
	// extraTimingRetries is granted to a control trial that is only inconclusive, which shows no fault.
	extraTimingRetries = 3
)

// outage follows a spell of control trials that did not pass.
type outage struct {
	incident store.Incident
	began    time.Time
	tried    []trial.Remedy
	waits    int
	// example is a stored control trial, one with a trace if there is any.
	example int64
}

func storeFull(result trial.Result) bool {
	return result.Reason == trial.ReasonStoreFull
}

// remedies lists what may help after a control trial, the mildest first.
func remedies(result trial.Result) []trial.Remedy {
	ofTheHost := []trial.Reason{trial.ReasonOverflow, trial.ReasonClockStep, trial.ReasonForeignSender}
	switch {
	case storeFull(result):
		return []trial.Remedy{trial.RemedyErase, trial.RemedyReset, trial.RemedyPowerCycle}
	case result.Verdict == trial.Inconclusive || slices.Contains(ofTheHost, result.Reason):
		return nil
	}
	return []trial.Remedy{trial.RemedyReset, trial.RemedyPowerCycle}
}

// noteRemedy counts a remedy in the incident. It copies the list, which published snapshots share.
func (o *outage) noteRemedy(remedy trial.Remedy, err error) {
	uses := slices.Clone(o.incident.Remedies)
	i := slices.IndexFunc(uses, func(use store.RemedyUse) bool { return use.Remedy == remedy })
	if i < 0 {
		i, uses = len(uses), append(uses, store.RemedyUse{Remedy: remedy})
	}
	uses[i].Times++
	if uses[i].Error = ""; err != nil {
		uses[i].Error = err.Error()
	}
	o.incident.Remedies = uses
}

// backoff is the length of a wait that follows so many others. It never runs far past the moment to give up.
func (l *loop) backoff(waits int, since time.Time) time.Duration {
	wait := min(firstBackoff<<min(waits, 30), l.settings.MaxBackoff)
	if !l.serving && l.settings.GiveUpAfter > 0 {
		return min(wait, l.settings.GiveUpAfter-time.Since(since))
	}
	return wait
}

func (l *loop) givesUp(since time.Time) bool {
	return !l.serving && l.settings.GiveUpAfter > 0 && time.Since(since) >= l.settings.GiveUpAfter
}
