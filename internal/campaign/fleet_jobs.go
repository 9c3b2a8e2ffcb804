package campaign

import (
	"fmt"
	"slices"

	"edrbench/internal/trial"
)

// remedyProbes is how many control trials follow the remedies, after those of the retries.
const remedyProbes = 3

// testJobs makes a job of each open test that a rig may play now. The caller holds mu.
func (f *fleetLoop) testJobs(due []trial.Point, checking bool) (jobs []trial.Job) {
	for _, point := range due {
		job := f.jobAt(point)
		if f.locks(point) {
			// A locked record may be in the way of any other test, so these come last.
			if checking || !f.locks(due[0]) || !f.chooseLockingRig() {
				continue
			}
			job.Rig = f.lockingRig
		} else if job.Tried.Count > 0 {
			job.Rig = f.rigForRetry(f.attempts[point])
		}
		jobs = append(jobs, ticketed(*job))
	}
	return jobs
}

// ticketed names the attempt by what the store holds, so that the name is the same after a restart.
func ticketed(job trial.Job) trial.Job {
	job.Ticket = fmt.Sprintf("%d/%d/%s", job.ID, job.Tried.Count, job.Rig)
	return job
}

func (f *fleetLoop) locks(point trial.Point) bool {
	return f.notice.Conformance && f.setup.Locks != nil && f.setup.Locks(point)
}

// chooseLockingRig keeps to one rig while that works, so that as few ECUs as possible are spent.
func (f *fleetLoop) chooseLockingRig() (found bool) {
	allowed := f.readyNames(func(rig trial.RigState) bool { return rig.AllowsLocking })
	if len(allowed) > 0 && !slices.Contains(allowed, f.lockingRig) {
		f.lockingRig = allowed[0]
	}
	return len(allowed) > 0
}

// rigForRetry keeps an undecided point on its rig for the retries, and then moves it on, since the rig may be the cause.
// A point that silenced an ECU waits for that ECU's remedies, because it may hang no other.
func (f *fleetLoop) rigForRetry(tried attempts) string {
	last := tried.last.Rig
	others := f.readyNames(func(rig trial.RigState) bool { return rig.Name != last })
	var activity trial.RigActivity
	if i := slices.IndexFunc(f.rigs, func(rig trial.RigState) bool { return rig.Name == last }); i >= 0 {
		activity = f.rigs[i].Activity
	}
	switch {
	case tried.Hangs > 0 && activity == trial.RigOutage && f.outages[last].Probes <= f.terms.Retries+remedyProbes,
		activity == trial.RigReady && (tried.Hangs > 0 || tried.Count%(f.terms.Retries+1) != 0):
		return last
	case activity == trial.RigReady && len(others) > 0:
		return others[int(tried.last.ID)%len(others)]
	}
	return ""
}

func (f *fleetLoop) readyNames(suits func(trial.RigState) bool) (names []string) {
	for _, rig := range f.ready() {
		if suits(rig) {
			names = append(names, rig.Name)
		}
	}
	return names
}

// checkJobs makes a job of the oldest failures that another rig can rerun now.
func (f *fleetLoop) checkJobs() (jobs []trial.Job) {
	for _, check := range f.checks.open {
		others := f.readyNames(func(rig trial.RigState) bool { return f.mayCheck(rig, check) })
		if len(others) > 1 {
			others = slices.DeleteFunc(others, func(name string) bool { return name == check.lastRig })
		}
		if failure := check.failure; len(others) > 0 && len(jobs) < 2*len(f.rigs) {
			jobs = append(jobs, ticketed(trial.Job{
				ID: int(-failure.ID), Point: failure.Point, RerunOf: failure.ID, Tried: trial.Attempts{Count: check.tries},
				Rig: others[int(failure.ID)%len(others)],
			}))
		}
	}
	return jobs
}

func (f *fleetLoop) mayCheck(rig trial.RigState, check crossCheck) bool {
	return rig.Name != check.failure.Rig && (rig.AllowsLocking || !f.locks(check.failure.Point))
}

// awaitsChecker reports whether a rig that is still starting will be able to rerun a failure.
func (f *fleetLoop) awaitsChecker() bool {
	return slices.ContainsFunc(f.rigs, func(rig trial.RigState) bool {
		return rig.Activity == trial.RigStarting && slices.ContainsFunc(f.checks.open, func(check crossCheck) bool { return f.mayCheck(rig, check) })
	})
}
