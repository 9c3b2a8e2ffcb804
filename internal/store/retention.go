package store

import (
	"errors"
	"fmt"

	"edrbench/internal/trial"
)

// MB is the unit of the evidence cap, and DefaultEvidenceMB the cap until SetEvidenceCap is called.
const (
	MB                = 1_000_000
	DefaultEvidenceMB = 256
)

const (
	// Traces kept per cell of the domain and reason, and for undecided trials per hour and reason.
	failureTraces, rerunTraces, undecidedTraces = 5, 2, 3
	// hangAttempts is how many trials it takes to prove a hang.
	hangAttempts = 3
	// recentTrials keep their evidence whatever it is worth, as long as they take under half of the cap.
	recentTrials = 100
)

// The classes of evidence, from the first to be dropped to the last.
const (
	classPass = iota
	classUntraced
	classTraced
	classFirstExample
)

// place says which failures share a quota of traces.
type place struct {
	cell string
	// topK is set for a drive of a stress test, of which so many of the likeliest become findings.
	topK          int
	logLikelihood float64
}

// traceGroup is a set of trials so alike that a few traces do for all of them.
type traceGroup struct {
	campaign int64
	name     string
	quota    int
	// ranking is set for a drive, and starts its name. The rest is its log-likelihood, and only likelier drives use up its quota.
	ranking string
}

func groupOf(t *Entry) traceGroup {
	group := traceGroup{campaign: t.Campaign, name: fmt.Sprintf("%s %s %s", t.Kind, t.Reason, t.place.cell), quota: failureTraces}
	attempts := 1
	switch {
	case t.Verdict == trial.Pass:
		// A pass has a trace only if it fails a waived check. It may then be the example of that defect.
		group.name = "waived on " + t.Rig
		return group
	case t.Reason == trial.ReasonSilent && t.Stimulated && t.Kind.Proposed():
		// This may turn out to be a hang. It gets a failure's quota, so that other undecided trials of the hour cannot use it up.
		attempts = hangAttempts
	case t.Verdict != trial.Fail || t.Kind == KindControl:
		group.name, group.quota = fmt.Sprintf("%s %s %s", t.Kind, t.Reason, t.Time.Format("2006-01-02T15")), undecidedTraces
		return group
	case t.Kind == KindRerun:
		group.quota = rerunTraces
	}
	group.quota *= attempts
	if t.place.topK > 0 && t.Kind.Proposed() {
		group.ranking, group.quota = fmt.Sprintf("%s drive ", t.Reason), attempts*t.place.topK
		group.name = fmt.Sprintf("%s%f", group.ranking, t.place.logLikelihood)
	} else if t.Rig != "" {
		// A finding may show on one rig alone.
		group.name += " on " + t.Rig
	}
	return group
}

// given is how many traces the group has had, including any that were dropped since.
func (g traceGroup) given(from querier) (int, error) {
	if g.ranking != "" {
		return first(from, scalar[int], `SELECT coalesce(sum(traces), 0) FROM trace_groups
			WHERE campaign = ?1 AND instr(name, ?2) = 1 AND CAST(substr(name, length(?2) + 1) AS REAL) >= CAST(substr(?3, length(?2) + 1) AS REAL)`,
			g.campaign, g.ranking, g.name)
	}
	return first(from, scalar[int],
		`SELECT coalesce(sum(traces), 0) FROM trace_groups WHERE campaign = ? AND name = ?`, g.campaign, g.name)
}

func (t *tx) addEvidence(e *Entry) {
	if e.checks == nil && e.trace == nil {
		return
	}
	class, trace := classUntraced, []byte(nil)
	if e.trace != nil {
		group := groupOf(e)
		given, err := group.given(t)
		t.fail(err)
		if given < group.quota {
			t.exec(`INSERT INTO trace_groups VALUES (?, ?, 1) ON CONFLICT DO UPDATE SET traces = traces + 1`,
				group.campaign, group.name)
			class, trace = classTraced, e.trace
		}
		if given == 0 && (e.Kind.Proposed() && e.Verdict == trial.Fail || e.Verdict == trial.Pass) {
			class = classFirstExample
		}
	}
	if e.Verdict == trial.Pass && trace == nil {
		class = classPass
	}
	size := int64(len(e.checks) + len(trace))
	t.exec(`INSERT INTO evidence VALUES (?, ?, ?, ?, ?)`, e.ID, worth(class, e.Trial), size, e.checks, trace)
	t.evidenceBytes += size
	t.share.bytes += size
	e.HasChecks, e.HasTrace = e.checks != nil, trace != nil
}

// worth orders evidence by class, and within a class by age.
func worth(class int, t Trial) int64 {
	order := t.ID
	if class == classFirstExample {
		// Within a campaign, the later examples are dropped first.
		order = t.Campaign<<40 - t.ID
	}
	return int64(class)<<60 + order
}

// share is one campaign's part of the evidence. The cap applies to each campaign alone.
type share struct {
	campaign int64
	// firstTrial starts the campaign's trials. Campaigns run one after another, so no other has a later one.
	firstTrial int64
	bytes      int64
}

// loadShare makes t.share that of the campaign.
func (t *tx) loadShare(campaign int64) {
	if t.share.campaign == campaign {
		return
	}
	loaded, err := first(t, func(s *share) []any { return []any{&s.firstTrial, &s.bytes} },
		`SELECT coalesce(min(id), (SELECT coalesce(max(id), 0) + 1 FROM trials)), coalesce(sum(bytes), 0)
		FROM trials LEFT JOIN evidence ON evidence.trial = id WHERE campaign = ?`, campaign)
	t.fail(err)
	loaded.campaign = campaign
	t.share = loaded
}

// enforceCap drops the campaign's evidence of least worth until the rest fits.
func (t *tx) enforceCap(newest int64) {
	limit := t.writer.evidenceCap.Load()
	if t.share.bytes <= limit || newest == 0 {
		return
	}
	droppable := max(newest-recentTrials, t.share.firstTrial-1)
	recent, err := first(t, scalar[int64], `SELECT coalesce(sum(bytes), 0) FROM evidence WHERE trial > ?`, droppable)
	t.fail(err)
	if recent > limit/2 {
		droppable = newest
	}
	for class := classPass; class <= classFirstExample && t.share.bytes > limit && t.err == nil; {
		// Within a class, a run of trials is a range of worth, which the index finds at once.
		oldest := worth(class, Trial{Campaign: t.share.campaign, ID: t.share.firstTrial})
		latest := worth(class, Trial{Campaign: t.share.campaign, ID: droppable})
		id, err := first(t, scalar[int64], `SELECT trial FROM evidence INDEXED BY evidence_by_worth
			WHERE worth BETWEEN ? AND ? ORDER BY worth LIMIT 1`, min(oldest, latest), max(oldest, latest))
		if errors.Is(err, ErrNotFound) {
			class++
			continue
		}
		t.fail(err)
		t.share.bytes -= t.dropEvidence(id)
	}
}

// dropEvidence returns the bytes that it frees.
func (t *tx) dropEvidence(id int64) int64 {
	size, err := first(t, scalar[int64], `DELETE FROM evidence WHERE trial = ? RETURNING bytes`, id)
	if !errors.Is(err, ErrNotFound) {
		t.fail(err)
	}
	t.evidenceBytes -= size
	return size
}

// SetEvidenceCap bounds the bytes of one campaign's checks, stimuli and traces, from its next commit on.
func (s *Store) SetEvidenceCap(bytes int64) {
	if s.writer != nil {
		s.writer.evidenceCap.Store(bytes)
	}
}

// EvidenceBytes is the size of the evidence of all campaigns. It is 0 in a read-only store.
func (s *Store) EvidenceBytes() int64 {
	if s.writer == nil {
		return 0
	}
	return s.writer.evidenceBytes.Load()
}
