package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"go.uber.org/zap"

	"edrbench/internal/finding"
	"edrbench/internal/input"
	"edrbench/internal/localize/capture"
	"edrbench/internal/report"
	"edrbench/internal/store"

	"edrbench/internal/can/socketcan"
	"edrbench/internal/localize/acquire"
	"edrbench/internal/localize/symbols"
	"edrbench/internal/sim"
	"edrbench/internal/trial"
)

// Failure is a finding of a stored campaign.
type Failure struct {
	Campaign store.Campaign
	// Number counts from 1, as the report does.
	Number  int
	Finding finding.Finding
	archive []trial.Outcome
}

// FindFailure returns a campaign's finding by its number.
func FindFailure(st *store.Store, campaign store.Campaign, number int) (Failure, error) {
	found, err := report.Finding(st, campaign, number)
	if err != nil {
		return Failure{}, err
	}
	if found.Shape == finding.ShapeCrashAlone {
		return Failure{}, fmt.Errorf("finding %d shows with the crash alone, so there is no passing run to compare it with", number)
	}
	// In a fleet, the failure may show on one rig alone.
	if example, _ := TrialAt(st, campaign.ID, found.Example); example != nil {
		if campaign, err = st.OnRigOf(campaign, *example); err != nil {
			return Failure{}, err
		}
	}
	archive, err := st.Verdicts(campaign.ID)
	return Failure{campaign, number, found, store.Plain(archive)}, err
}

// Attach marks another tool's captures as belonging to the finding, if their failing run lies in it.
func (f Failure) Attach(set *capture.Set) error {
	switch tuple := set.WithRole(capture.Failing)[0].Tuple; {
	case tuple == nil:
		return errors.New(`to keep the result with a finding, the failing run needs its "tuple" in the manifest`)
	case !f.Finding.Encloses(f.Campaign.Search.Ranges(), *tuple):
		return fmt.Errorf("the failing run's tuple %v is outside finding %d: %s", tuple, f.Number, f.Finding.Rule)
	}
	set.Origin.Campaign, set.Origin.Finding = f.Campaign.ID, f.Number
	return nil
}

// Capture records the ECU's memory around a finding, and saves it in the data folder. It first checks
// all that needs no rig time.
func (b *Setup) Capture(ctx context.Context, opened *Opened, identified trial.Target, failure Failure, log *zap.Logger, onPass func(acquire.Progress)) (*capture.Set, error) {
	switch before := failure.Campaign.Bench; {
	case identified.Simulated && !before.Simulated:
		return nil, fmt.Errorf("campaign %d was not run on the simulated ECU; name the real one's --interface", failure.Campaign.ID)
	case identified.ECU != before.ECU:
		log.Warn("the ECU is not the campaign's", zap.String("campaign", before.ECU), zap.String("now", identified.ECU))
	}
	options, err := b.Memory(opened, identified)
	if err != nil {
		return nil, err
	}
	searched := failure.Campaign.Search
	options.Space, options.Parameters, options.Episode = searched.Space, searched.Parameters, searched.Episode
	options.Failing, options.Archive, options.Rule = failure.Finding.Example, failure.archive, slices.Collect(maps.Keys(failure.Finding.Bounds))
	options.OnNote, options.OnPass = func(note string) { log.Info(note) }, onPass
	session, err := acquire.New(options)
	if err != nil {
		return nil, b.Config.Blame(err)
	}
	estimate, clock := session.Estimate(), "of rig time"
	if identified.VirtualTime() {
		clock += ", which passes in seconds on this bus"
	}
	log.Info(fmt.Sprintf("capturing finding %d from %v: %d bytes need about %d trials and %v %s; memory that never changes shortens it",
		failure.Number, options.Failing, estimate.Bytes, estimate.Passes, estimate.RigTime, clock))
	folder := filepath.Join(b.Config.Data, "localize")
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return nil, err
	}
	set, err := session.Capture(ctx)
	if _, otherBuild := errors.AsType[*symbols.MismatchError](err); otherBuild {
		return nil, b.Config.Blame(fmt.Errorf("xcp.symbols: %w (xcp.check_symbols: false uses them all the same)", err))
	} else if err != nil {
		return nil, &RigError{err}
	}
	spent := session.Spent()
	log.Info(fmt.Sprintf("captured %d bytes of %d runs, in %d trials and %v of rig time", set.FrameSize(), len(set.Runs), spent.Passes, spent.RigTime))
	set.Origin = capture.Origin{Bench: identified, Campaign: failure.Campaign.ID, Finding: failure.Number}
	saveCapture(set, folder, log)
	return set, nil
}

// saveCapture only warns of a failure, so that hours of rig time still end in a result.
func saveCapture(set *capture.Set, folder string, log *zap.Logger) {
	name := fmt.Sprintf("capture-%d-%d-%s-", set.Origin.Campaign, set.Origin.Finding, time.Now().UTC().Format("20060102T150405"))
	dir, err := os.MkdirTemp(folder, name)
	if err == nil {
		err = cmp.Or(os.Chmod(dir, 0o755), set.Save(dir))
	}
	if err != nil {
		log.Warn("the captures could not be saved", zap.Error(err))
		return
	}
	log.Info("the captures are saved; --captures analyses them again without the rig", zap.String("folder", dir))
}

// Memory says how to capture the memory of the ECU that identified itself on an opened rig. The caller adds the failure.
// The rig must have been opened with Use.Polls, or be unused so far.
func (b *Setup) Memory(opened *Opened, identified trial.Target) (acquire.Options, error) {
	c, transport := b.Config, opened.allowPolling()
	options := acquire.Options{
		Settings: c.XCP, Tester: opened.Tester, Poller: &transport.poller,
		Space: c.Search.Space, Parameters: c.Search.Parameters, Episode: c.Search.Episode,
		Link: acquire.Link{Bitrate: c.Bus.Bitrate, DataBitrate: c.Bus.DataBitrate, Shared: true},
	}
	if buses, wired := transport.Transport.(*interfaces); wired {
		// An interface that cannot be asked has the bench file's bitrates.
		link, _ := socketcan.Inspect(buses.diagnostics)
		if link.Up && c.XCP.FD && !link.FD {
			return options, fmt.Errorf("xcp.fd is set, and %s is not set up for CAN FD", link.Name)
		}
		options.Link = acquire.Link{
			Bitrate: cmp.Or(link.Bitrate, c.Bus.Bitrate), DataBitrate: cmp.Or(link.DataBitrate, c.Bus.DataBitrate),
			Shared: buses.diagnostics == buses.stimulus,
		}
	}
	var err error
	if identified.OwnSimulator() {
		options.Table, err = symbols.Parse(sim.A2L())
	} else if c.XCP.Symbols != "" {
		options.Table, err = symbols.Load(c.XCP.Symbols, c.Encoding)
	}
	return options, c.Blame(input.Under("xcp.symbols", err))
}
