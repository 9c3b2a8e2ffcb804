package app

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"edrbench/internal/can/canlog"
	"edrbench/internal/edr"
	"edrbench/internal/input/userfile"
	"edrbench/internal/judge"
	"edrbench/internal/offline"
	"edrbench/internal/rig"
	"edrbench/internal/sim"
	"edrbench/internal/store"
	"edrbench/internal/trial"
)

// ErrNoCrash means that there was nothing to judge, and nothing was stored.
var ErrNoCrash = errors.New("no crash was found, so nothing was stored")

// Judging stores the verdicts of crashes that were played elsewhere, as one campaign.
type Judging struct {
	setup  *Setup
	store  *store.Store
	into   *store.Import
	plan   store.Plan
	bench  trial.Target
	models []*edr.Model
	// Crashes has every verdict so far, without its evidence.
	Crashes []offline.Crash
	// Basis says what is taken for the ECU's algorithm.
	Basis string
}

// Judged opens the data folder, lets feed judge, and stores the campaign unless that fails.
func (b *Setup) Judged(version string, feed func(*Judging) error) (j *Judging, c store.Campaign, err error) {
	setup := b.Campaign(version)
	j = &Judging{setup: b, bench: trial.Target{Bus: trial.BusLog}, plan: store.Plan{
		Name: setup.Settings.Name, Mode: store.ModeLog, Origin: store.OriginRequest,
		Search: setup.Search, ResolutionMs: setup.ResolutionMs, Provenance: setup.Provenance,
	}}
	j.plan.Search.Seed, j.plan.Search.KnownFailures = new(uint64), nil
	if j.models, err = loadModels(b.Config.Data); err != nil {
		return j, c, err
	}
	if j.store, err = store.Open(b.Config.Data); err != nil {
		return j, c, err
	}
	defer func() { err = errors.Join(err, j.store.Close()) }()
	j.store.SetEvidenceCap(int64(setup.Settings.EvidenceMB) * store.MB)
	if j.into, err = j.store.NewImport(); err != nil {
		return j, c, err
	}
	if err = feed(j); err == nil && len(j.Crashes) == 0 {
		err = ErrNoCrash
	}
	if err != nil {
		return j, c, errors.Join(err, j.into.Abandon())
	}
	c, err = j.into.Finish(j.plan, j.bench)
	return j, c, err
}

// loadModels reads the data folder's models, the newest first.
func loadModels(data string) (models []*edr.Model, _ error) {
	folder := filepath.Join(data, "models")
	files, _ := os.ReadDir(folder) // most data folders have none
	for _, file := range files {
		if filepath.Ext(file.Name()) != ".json" {
			continue
		}
		model, path := new(edr.Model), filepath.Join(folder, file.Name())
		text, err := os.ReadFile(path)
		if err == nil {
			err = json.Unmarshal(text, model)
		}
		if err = cmp.Or(err, model.Validate()); err != nil {
			return nil, fmt.Errorf("%s: %w; `edrbench characterize` makes a new model", path, err)
		}
		models = append(models, model)
	}
	slices.SortFunc(models, func(a, b *edr.Model) int { return b.Learnt.Compare(a.Learnt) })
	return models, nil
}

// judges picks what is known of the algorithm of an ECU, given the parts of its identification that were read.
func (j *Judging) judges(parts []string) []*judge.Judge {
	base, ecu := j.setup.Judge, j.setup.Config.ECU
	fits := func(model *edr.Model) bool {
		if len(parts) == 0 {
			return !slices.ContainsFunc(j.models, func(other *edr.Model) bool { return other.ECU != model.ECU })
		}
		return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(", "+model.ECU+", ", ", "+part+", ") })
	}
	switch i := slices.IndexFunc(j.models, fits); {
	case i >= 0 && ecu.Characterize != rig.CharacterizeNever:
		j.plan.Model, j.Basis = j.models[i], "the model of "+j.models[i].ECU
		return []*judge.Judge{offline.ByModel(base, j.models[i])}
	case ecu.Kind != "" || ecu.Characterize == rig.CharacterizeNever || slices.ContainsFunc(parts, sim.IsIdeal):
		j.Basis = "the bench file's algorithm"
		return []*judge.Judge{base}
	}
	j.Basis = "any lawful algorithm; set ecu.algorithm, or run `edrbench characterize`, for a stricter check of time zero"
	return offline.Lawful(base)
}

// add stores a crash. One without a trivial event that passes is a control trial.
func (j *Judging) add(c offline.Crash) error {
	kind := store.KindSearch
	if c.Point == nil && c.Verdict == trial.Pass {
		kind = store.KindControl
	}
	return j.addAs(kind, c)
}

func (j *Judging) addAs(kind store.Kind, c offline.Crash) error {
	run := store.Trial{Kind: kind, Time: c.Time}
	if space := &j.plan.Search.Space; c.Point != nil {
		// The map and the findings cover the search space, so that grows to hold what was played.
		run.Point = *c.Point
		space.From, space.To = min(space.From, run.Point.Start+space.Offset), max(space.To, run.Point.End-space.Offset)
	}
	err := j.into.Add(run, c.Result)
	c.Evidence, c.Trace = trial.Evidence{}, nil
	j.Crashes = append(j.Crashes, c)
	return err
}

// source notes a file that the verdicts come from.
func (j *Judging) source(role, path string, hash []byte) {
	absolute, _ := filepath.Abs(path) // the file has been opened
	j.plan.Provenance.Files = append(j.plan.Provenance.Files, store.File{Role: role, Path: absolute, SHA256: fmt.Sprintf("%x", hash)})
	j.bench.Interface = cmp.Or(j.bench.Interface, fmt.Sprintf("%s (SHA-256 %.6x)", filepath.Base(path), hash))
}

func (c *Config) readoutOf(layout *edr.Layout) offline.Readout {
	return offline.Readout{Readout: c.Readout, Layout: layout, Diagnostics: c.Diagnostics, ECU: c.ECU, Erase: c.Steps.Erase}
}

// Logs judges the crashes in some logs, each of which continues the one before unless its times go back.
func (j *Judging) Logs(ctx context.Context, paths []string, channel string) (err error) {
	b := j.setup
	acceleration := b.Stimulus.Wiring.Axes[trial.X]
	if acceleration == nil {
		return b.Config.Blame(errors.New("a log is judged by the acceleration in it, which needs injection.mode stream"))
	}
	// Each crash is stored on another core, while the next is judged.
	storing, stopped := errgroup.WithContext(ctx)
	storing.SetLimit(1)
	defer func() { err = cmp.Or(err, storing.Wait()) }()
	add := func(c offline.Crash) error {
		storing.Go(func() error { return j.add(c) })
		return context.Cause(stopped)
	}
	log := offline.NewLog(offline.Bench{
		Readout: b.Config.readoutOf(b.Judge.Layout), Stimulus: b.Stimulus, Judge: b.Judge, Judges: j.judges, Channel: channel,
	}, add)
	for _, path := range paths {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		log.NextFile()
		hash, stop := sha256.New(), context.AfterFunc(ctx, func() { _ = file.Close() })
		err = canlog.ScanAhead(io.TeeReader(file, hash), log.Take)
		stop()
		if err = cmp.Or(err, file.Close()); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		j.source("log", path, hash.Sum(nil))
		j.bench.Simulated = j.bench.Simulated || log.OnSimulatedBus()
	}
	if log.Accelerations == 0 {
		return fmt.Errorf("none of the %d frames has the acceleration, %s with the id %v; check --config and --channel",
			log.Frames, acceleration.Message.Name, acceleration.Message.ID)
	}
	j.bench.ECU = cmp.Or(log.ECU(), "unidentified")
	j.bench.Simulated = j.bench.Simulated || strings.Contains(j.bench.ECU, sim.Marker)
	return log.Close()
}

// Sled judges one record against a reference accelerometer.
func (j *Judging) Sled(pulsePath, recordPath string) (crash offline.Crash, err error) {
	read := func(role, path string, limit int) ([]byte, error) {
		data, err := userfile.Read(path, limit)
		hash := sha256.Sum256(data)
		j.source(role, path, hash[:])
		return data, err
	}
	pulseFile, pulseErr := read("reference", pulsePath, offline.MaxReferenceFile)
	recordFile, recordErr := read("record", recordPath, offline.MaxRecordFile)
	if err := cmp.Or(pulseErr, recordErr); err != nil {
		return crash, err
	}
	record, err := offline.ParseRecord(recordFile, j.setup.Judge.Layout)
	if err != nil {
		return crash, fmt.Errorf("%s: %w", recordPath, err)
	}
	reference, err := userfile.Parse(pulseFile, j.setup.Config.Encoding, offline.ParseReference)
	if err == nil {
		crash, err = offline.Sled(j.judges(nil), reference, record)
	}
	if err != nil {
		return crash, fmt.Errorf("%s: %w", pulsePath, err)
	}
	j.bench.ECU = "unidentified"
	return crash, j.add(crash)
}

// RecordsIn reads a file that holds one record, or a log in which records were read.
func (c *Config) RecordsIn(path string) (from trial.Target, _ *edr.Layout, slots []trial.Slot, _ error) {
	from = trial.Target{Bus: trial.BusLog, Interface: filepath.Base(path)}
	layout, _, err := c.readLayout()
	if err != nil {
		return from, nil, nil, err
	}
	file, err := os.Open(path)
	if err != nil {
		return from, nil, nil, err
	}
	defer file.Close()
	head, err := io.ReadAll(io.LimitReader(file, offline.MaxRecordFile))
	if err == nil && canlog.FormatOf(head) != "" && len(head) != layout.Size {
		slots, from.ECU, err = offline.Records(io.MultiReader(strings.NewReader(string(head)), file), c.readoutOf(layout))
		from.Simulated = strings.Contains(from.ECU, sim.Marker)
	} else if slots = make([]trial.Slot, 1); err == nil {
		slots[0], err = offline.ParseRecord(head, layout)
	}
	if err != nil {
		err = fmt.Errorf("%s: %w", path, err)
	}
	return from, layout, slots, err
}
