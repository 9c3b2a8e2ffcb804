package app

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
	"go.uber.org/zap"

	"edrbench/internal/characterize"
	"edrbench/internal/edr"
	"edrbench/internal/rig/stimulus"
	"edrbench/internal/rig/wiring"
	"edrbench/internal/scenario"
	"edrbench/internal/trial"
	"edrbench/internal/worker"
)

// gentle, in km/h, is about as strong as a trial whose trivial event runs into the default crash.
const gentle = 11.5

var errFixedPulse = errors.New("this plays pulses of its own, which needs injection.mode stream or command")

// Learner gives a rig the model of the ECU that is wired to it: from the data folder, or else by probing.
type Learner struct {
	setup  *Setup
	tester *worker.Tester
	// Strongest lets the probes go beyond a gentle delta-V, in km/h, if the ECU records none of those.
	Strongest float64
	// probesIdeal has the ideal simulated ECU probed too.
	probesIdeal bool
	// ecu is the identification for which the tester is ready.
	ecu string
}

// ensure is the tester's Learn.
func (l *Learner) ensure(ctx context.Context) error {
	if l.ecu != "" && l.ecu == l.tester.Rig.Identity() {
		return nil
	}
	target, err := l.tester.Identify(ctx)
	if err != nil {
		return err
	}
	if !l.setup.needsModel(target, l.probesIdeal) {
		l.ecu = target.ECU
		return nil
	}
	text, err := os.ReadFile(l.path(target))
	if errors.Is(err, fs.ErrNotExist) {
		_, err = l.Characterize(ctx)
		return err
	}
	model := new(edr.Model)
	if err == nil {
		err = json.Unmarshal(text, model)
	}
	if err == nil {
		err = l.UseModel(model)
	}
	if err != nil {
		return &trial.Fault{Reason: trial.ReasonNoModel, Detail: fmt.Sprintf("%s: %v; `edrbench characterize` makes a new model", l.path(target), err)}
	}
	return nil
}

// UseModel makes the rig plan and judge by a model, for as long as that model's ECU answers.
func (l *Learner) UseModel(model *edr.Model) error {
	err := model.Validate()
	if err == nil {
		err = l.adopt(model)
	}
	if err == nil {
		l.ecu = model.ECU
		l.tester.Rig.SlowestWrite = max(l.tester.Rig.SlowestWrite, model.SlowestWrite())
	}
	return err
}

// Model is the one in use, or nil.
func (l *Learner) Model() *edr.Model { return l.tester.Judge.Rules.Model }

// Characterize probes the ECU, uses the model and keeps it in the data folder.
func (l *Learner) Characterize(ctx context.Context) (*edr.Model, error) {
	c, log := l.setup.Config, l.tester.Rig.Log
	if c.Injection.Mode == wiring.Parameters {
		return nil, errFixedPulse
	}
	target, err := l.tester.Identify(ctx)
	if err != nil {
		return nil, err
	}
	given := characterize.Given{Algorithm: c.ECU.Algorithm, Waveform: c.Stimulus.Waveform}
	if given.Waveform == edr.Alternating {
		given.HalfPeriod = c.Stimulus.HalfPeriod
	}
	log.Info("characterising the ECU with gentle pulses", zap.String("ecu", target.ECU))
	learn := l.tester.Learn
	l.tester.Learn, l.ecu = nil, ""
	defer func() { l.tester.Learn = learn }()
	if err := l.adopt(nil); err != nil {
		return nil, err
	}
	model, err := characterize.Run(ctx, characterize.Options{
		Tester: l.tester, Adopt: l.adopt, Given: given, Strongest: max(gentle, l.Strongest),
		OnProbe: func(number int, purpose string) {
			log.Info("probe", zap.Int("number", number), zap.String("for", purpose))
		},
	})
	if err != nil {
		return nil, err
	}
	model.ECU = target.ECU
	log.Info("characterised the ECU", zap.Int("probes", model.Probes), zap.String("algorithm", string(model.Kind)))
	if err := l.save(model, l.path(target)); err != nil {
		log.Warn("the model could not be kept, so the next start probes again", zap.Error(err))
	}
	return model, l.UseModel(model)
}

// adopt rebuilds all that depends on the ECU's algorithm. A nil model stands for the bench file's.
func (l *Learner) adopt(model *edr.Model) error {
	b, judge := l.setup, *l.setup.Judge
	judge.Rules.Model = model
	played, err := stimulus.New(b.Config.Stimulus, judge.Rules, b.Stimulus.Wiring, b.Stimulus.Pulse, b.Config.Search.Space)
	if err != nil {
		return err
	}
	var log *edr.LogLayout
	if judge.DSSAD != nil {
		log = judge.DSSAD.Log
	}
	meaning, err := scenario.New(b.Config.Scenario, b.Config.Search.Space, log, played)
	if err != nil {
		return fmt.Errorf("scenario.%w", err)
	}
	l.tester.Judge, l.tester.Scenario, l.tester.Rig.Stimulus = &judge, meaning, played
	return nil
}

// path names the model's file by the ECU and by the settings that bear on a verdict.
func (l *Learner) path(target trial.Target) string {
	key := sha256.Sum256(fmt.Append(nil, target, l.setup.Campaign("").Hash()))
	return filepath.Join(l.setup.Config.Data, "models", fmt.Sprintf("%x.json", key[:8]))
}

func (l *Learner) save(model *edr.Model, path string) error {
	text, err := json.MarshalIndent(model, "", "  ")
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o750)
	}
	if err != nil {
		return err
	}
	return renameio.WriteFile(path, text, 0o640)
}
