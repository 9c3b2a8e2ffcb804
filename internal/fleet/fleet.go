// Package fleet carries one campaign to many rigs over NATS JetStream. A Hub is the daemon's end, and a Worker a rig's.
//
// Jobs and results each pass through a work queue. JetStream lends a job to one rig, hands it to another when that
// rig falls silent, drops a result that is sent twice, and stores the large ones. A bucket whose entries expire
// says who is present.
package fleet

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"edrbench/internal/trial"
)

// These name what a fleet keeps on its server.
const (
	jobStream     = "edrbench-jobs"
	resultStream  = "edrbench-results"
	objectBucket  = "edrbench-large"
	rosterBucket  = "edrbench-roster"
	jobSubjects   = "edrbench.jobs.>"
	resultSubject = "edrbench.results"
	// changeSubject carries the key of a rig whose entry in the roster has changed.
	changeSubject = "edrbench.changed"

	daemonKey    = "daemon"
	factsKey     = "facts"
	rigKeyPrefix = "rig."
)

// DefaultLease is how long a silent rig keeps its jobs.
const DefaultLease = 10 * time.Second

const (
	// beatsPerLease is how often presence and jobs are renewed within one lease.
	beatsPerLease = 4
	// retryPause follows a call that failed.
	retryPause = 100 * time.Millisecond
)

// announcement is the daemon's entry in the roster.
type announcement struct {
	holder
	Lease time.Duration
	// Settings is the hash of the daemon's Facts.
	Settings string
	// Notice is nil until the daemon has chosen its campaign.
	Notice *trial.Notice
}

// presence is a rig's entry in the roster.
type presence struct {
	holder
	Rig trial.RigState
}

// queuedJob is a message in the job queue.
type queuedJob struct {
	Campaign string
	Job      trial.Job
}

// queueOf names the queue of one rig, or the one that all share if the name is empty.
func queueOf(rig string) string {
	if rig == "" {
		return "any"
	}
	return "rig-" + rig
}

func jobSubject(rig, name string) string { return "edrbench.jobs." + queueOf(rig) + "." + name }

func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return fmt.Sprintf("%x", sum[:16])
}

// Facts names the settings and files that decide a verdict. All rigs of a fleet must agree on them.
type Facts map[string]string

// Hash identifies the facts.
func (f Facts) Hash() string {
	text, _ := json.Marshal(f) // a map of strings always encodes, with sorted keys
	return digest(string(text))
}

// differences words where a worker's facts are not the daemon's.
func (f Facts) differences(daemon Facts) (lines []string) {
	both := Facts{}
	maps.Copy(both, f)
	maps.Copy(both, daemon)
	for _, key := range slices.Sorted(maps.Keys(both)) {
		if f[key] != daemon[key] {
			lines = append(lines, difference(key, f[key], daemon[key]))
		}
	}
	return lines
}

func difference(key, here, campaign string) string {
	show := func(value string) string {
		if value == "" {
			return "not set"
		}
		return fmt.Sprintf("%.200s", value)
	}
	return fmt.Sprintf("%s: %s here, %s in the campaign", key, show(here), show(campaign))
}

// RefusedError keeps a process out of a fleet until a person changes its settings.
type RefusedError struct{ Reason string }

func (e *RefusedError) Error() string { return e.Reason }

func refuse(format string, arguments ...any) error {
	return &RefusedError{fmt.Sprintf(format, arguments...)}
}

// sleep reports whether ctx outlasts the pause.
func sleep(ctx context.Context, pause time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(pause):
	}
	return ctx.Err() == nil
}

// signal wakes the reader of a channel that has room for one.
func signal(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}
