package app

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"edrbench/internal/config"
	"edrbench/internal/conform"
	"edrbench/internal/diag/uds"
	"edrbench/internal/fleet"
	"edrbench/internal/store"
	"edrbench/internal/trial"
	"edrbench/internal/worker"
)

// FleetFacts is what the rigs of a fleet must share: all that decides a verdict, but for interfaces and the
// commands that drive each rig's own equipment. It holds no path and no secret.
func (b *Setup) FleetFacts() fleet.Facts {
	shared, c := *b, *b.Config
	shared.Config = &c
	for _, steps := range []*[]uds.Step{&c.Steps.BeforeTrial, &c.Steps.AfterTrial, &c.Readout.Before, &c.Readout.Each} {
		// Steps that only wait belong to the equipment too.
		*steps = append([]uds.Step{}, slices.DeleteFunc(slices.Clone(*steps), func(step uds.Step) bool { return len(step.Command) > 0 || step.Wait > 0 })...)
	}
	facts := fleet.Facts(shared.Campaign("").SettingFacts())
	for key := range facts {
		if strings.HasSuffix(key, "command") || strings.HasSuffix(key, "_interface") || strings.HasSuffix(key, "key_timeout") {
			delete(facts, key)
		}
	}
	for _, file := range b.Files {
		if file.Role != config.RoleBench {
			// A checkout on another machine may have other line ends.
			text := bytes.ReplaceAll(bytes.TrimPrefix(file.Data, []byte("\uFEFF")), []byte("\r\n"), []byte("\n"))
			key := file.Role + " file's SHA-256"
			facts[key] = strings.TrimSpace(fmt.Sprintf("%s %x", facts[key], sha256.Sum256(text)))
		}
	}
	return facts
}

// FleetRig is an opened rig that works for the campaigns of a fleet.
type FleetRig struct {
	*Opened
	// AllowLocking lets it play the conformance tests that lock records.
	AllowLocking bool
}

// Work runs one campaign's jobs with the rig's own model of its ECU.
func (r FleetRig) Work(ctx context.Context, notice trial.Notice, campaign trial.Dispatcher) error {
	var check *conform.Options
	if notice.Conformance {
		check = &conform.Options{AllowLocking: r.AllowLocking && notice.AllowLocking, Only: notice.Only}
	}
	bench, err := r.benchFor(check)
	if err != nil {
		return err
	}
	if notice.Conformance && !r.AllowLocking {
		bench = neverLocks{bench}
	}
	if err := r.Follow(store.Campaign{Created: notice.Created}); err != nil {
		return err
	}
	return worker.Worker{Bench: bench, Settings: r.setup.FleetFacts().Hash()}.Work(ctx, notice.Terms, campaign)
}

// Model is the ECU's model in use, or nil.
func (r FleetRig) Model() json.RawMessage {
	model := r.Opened.Model()
	if model == nil {
		return nil
	}
	text, _ := json.Marshal(model) // a model in use is valid, so it encodes
	return text
}

// neverLocks guards an ECU against a locking test that waited in the queue since its worker allowed them.
type neverLocks struct{ worker.Bench }

func (b neverLocks) Run(ctx context.Context, request trial.Request) (trial.Result, error) {
	if !request.Control && conform.Locks(request.Point) {
		detail := "the test may lock records for good, and this worker has no --allow-locking"
		return trial.Result{Verdict: trial.Inconclusive, Reason: trial.ReasonStimulusLevel, Detail: detail}, ctx.Err()
	}
	return b.Bench.Run(ctx, request)
}
