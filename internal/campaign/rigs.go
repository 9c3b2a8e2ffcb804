package campaign

import (
	"cmp"
	"slices"

	"edrbench/internal/store"
	"edrbench/internal/trial"
)

// An idle rig waits for a campaign to start or resume. An absent one has worked for this campaign, and its worker is not connected now.
const (
	RigIdle   trial.RigActivity = "idle"
	RigAbsent trial.RigActivity = "absent"
)

// RigStates lists every state of a rig.
func RigStates() []trial.RigActivity {
	return []trial.RigActivity{RigIdle, trial.RigStarting, trial.RigReady, trial.RigOutage, trial.RigRefused, RigAbsent}
}

// RigStatus is one rig of a fleet, with its part in the current campaign.
type RigStatus struct {
	store.RigCount
	State trial.RigActivity `json:"state"`
	// Detail is the cause of an outage or a refusal.
	Detail        string       `json:"detail,omitempty"`
	Bench         trial.Target `json:"bench"`
	Health        trial.Health `json:"health"`
	AllowsLocking bool         `json:"allows_locking,omitempty"`
	Version       string       `json:"version,omitempty"`
}

// withRig returns a copy of a list that is sorted by name, with one rig changed or added. Snapshots share the old list.
func withRig(rigs []RigStatus, name string, change func(*RigStatus)) []RigStatus {
	rigs = slices.Clone(rigs)
	i, found := slices.BinarySearchFunc(rigs, name, func(rig RigStatus, name string) int { return cmp.Compare(rig.Name, name) })
	if !found {
		rigs = slices.Insert(rigs, i, RigStatus{RigCount: store.RigCount{Name: name}, State: RigAbsent})
	}
	change(&rigs[i])
	return rigs
}

// loadRigs reads which ECUs are on the campaign's rigs.
func (c *liveCampaign) loadRigs(from *store.Store) error {
	rigs, err := from.Rigs(c.ID)
	c.RigDefects = nil
	for _, stored := range rigs {
		c.RigDefects = append(c.RigDefects, store.Plan{Model: stored.Model}.Defects()...)
		c.rigs = withRig(c.rigs, stored.Name, func(rig *RigStatus) { rig.Bench = stored.Bench })
	}
	return err
}

// countForRig counts a trial that has given a point its outcome.
func (c *liveCampaign) countForRig(t store.Trial) {
	if t.Rig == "" || !t.Verdict.Decisive() {
		return
	}
	c.rigs = withRig(c.rigs, t.Rig, func(rig *RigStatus) {
		rig.Tested, rig.LastResult = rig.Tested+1, t.Time
		if t.Verdict == trial.Fail {
			rig.Failures++
		}
	})
}

// addFleet adds what the workers say of their rigs. The campaign's health is that of the worst rig.
func (s *Status) addFleet(present []trial.RigState) {
	byHealth := []trial.BusState{trial.BusActive, trial.BusWarning, trial.BusPassive, trial.BusOff, trial.BusDown}
	s.Fleet, s.Health.RealTime = true, true
	noWork := s.State == StateIdle || s.State == StatePaused || s.State == StateFinished || s.Mode == store.ModeManual
	for _, state := range present {
		if state.Activity == trial.RigStarting && noWork {
			state.Activity = RigIdle
		}
		s.Rigs = withRig(s.Rigs, state.Name, func(rig *RigStatus) {
			rig.State, rig.Detail, rig.Bench, rig.Health = state.Activity, state.Detail, cmp.Or(state.Bench, rig.Bench), state.Health
			rig.AllowsLocking, rig.Version = state.AllowsLocking, state.Version
		})
		if slices.Index(byHealth, state.Health.State) > slices.Index(byHealth, s.Health.State) {
			s.Health.State = state.Health.State
		}
		s.Health.ErrorFrames += state.Health.ErrorFrames
		s.Health.RealTime = s.Health.RealTime && (state.Health.RealTime || state.Activity != trial.RigReady)
	}
}
