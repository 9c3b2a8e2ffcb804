package campaign

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"go.uber.org/zap"

	"edrbench/internal/store"
	"edrbench/internal/trial"
)

// receive stores a delivery of the fleet, unless it has been stored before. Deliveries may come in any order.
func (f *fleetLoop) receive(ctx context.Context, d trial.Delivery) error {
	receipt := store.Receipt{Worker: d.Worker, Number: d.Number}
	if received, err := f.store.Received(receipt); err != nil || received || d.Campaign != f.notice.Campaign {
		return err
	}
	overtaken := d.Number < f.delivered[d.Worker]
	f.delivered[d.Worker] = max(f.delivered[d.Worker], d.Number)

	// Trials are committed with their receipt. The rest does no harm if it is stored twice.
	var err error
	switch {
	case len(d.Runs) > 0:
		return f.receiveRuns(ctx, d, receipt)
	case d.Closed != nil:
		var revised *store.Trial
		if revised, err = f.closeJob(ctx, d.Closed); revised != nil {
			f.checks.note(*revised)
		}
	case d.Incident != nil:
		err = f.addRigIncident(ctx, d)
	case overtaken:
	case d.Outage != nil:
		err = f.updateRigOutage(ctx, d)
	case d.Verified:
		err = f.endRigOutage(ctx, d.Rig)
	}
	if err != nil {
		return err
	}
	return f.writeUnlessFinished(ctx, func() error { return f.store.Commit(f.id, f.live.Running, nil, receipt) })
}

func (f *fleetLoop) receiveRuns(ctx context.Context, d trial.Delivery, receipt store.Receipt) error {
	if d.Bench != (trial.Target{}) {
		if bound := f.notice.Terms.Bench; bound != (trial.Target{}) && !bound.SameFirmware(d.Bench) {
			// It passed its first control trial before it heard of the campaign's bench. The fleet refuses it now.
			return nil
		}
		rig := store.Rig{Name: d.Rig, Bench: d.Bench}
		if len(d.Model) > 0 {
			if err := json.Unmarshal(d.Model, &rig.Model); err != nil {
				return fmt.Errorf("the ECU's model from rig %s: %w", d.Rig, err)
			}
		}
		err := f.writeUnlessFinished(ctx, func() error {
			if err := f.store.SaveRig(f.id, rig); err != nil {
				return err
			}
			if !f.live.Started() {
				if err := f.bind(rig.Bench, rig.Model); err != nil {
					return err
				}
			}
			return f.live.loadRigs(f.store)
		})
		if err != nil {
			return err
		}
	}
	entries, err := f.commitRuns(ctx, d, receipt)
	for _, entry := range entries {
		f.checks.note(entry.Trial)
	}
	return err
}

// demoteRepeats turns a second result for a point into a rerun of the first. Two rigs play one job if the first is cut
// off for a while. The caller holds mu.
func (l *loop) demoteRepeats(entries []*store.Entry) {
	concluded, demoted := map[trial.Point]bool{}, map[trial.Point]int64{}
	for _, entry := range entries {
		point := entry.Point
		switch {
		case entry.Kind == store.KindRerun && entry.RerunOf == 0:
			entry.RerunOf = demoted[point]
		case !entry.Concludes:
		case concluded[point]:
			entry.Kind, entry.Concludes = store.KindRerun, false
		case l.live.accepts(point):
			concluded[point] = true
		default:
			if first, err := l.store.OutcomeAt(l.id, point); err == nil && first.Trial != 0 {
				entry.Kind, entry.RerunOf, demoted[point] = store.KindRerun, first.Trial, first.Trial
			}
		}
	}
}

// addRigIncident never pauses the campaign. A worker whose rig needs a person stops by itself.
func (f *fleetLoop) addRigIncident(ctx context.Context, d trial.Delivery) error {
	incident := *d.Incident
	incident.Rig = d.Rig
	if err := f.saveIncident(ctx, &incident); err != nil {
		return err
	}
	if d.Pause == "" {
		f.log.Warn(incident.Detail, zap.String("rig", d.Rig))
	} else {
		f.log.Error("a rig needs a person: "+d.Pause, zap.String("rig", d.Rig))
	}
	f.announce(Event{Incident: &incident})
	return nil
}

func (f *fleetLoop) updateRigOutage(ctx context.Context, d trial.Delivery) error {
	before, outage := f.outages[d.Rig], *d.Outage
	outage.Rig = d.Rig
	if outage.Kind == trial.IncidentBenchChanged {
		outage.Detail = "another ECU answers: " + d.Bench.ECU
	}
	if err := f.saveIncident(ctx, &outage); err != nil {
		return err
	}
	f.outages[d.Rig] = outage
	if d.Remedy != nil {
		f.log.Warn("applied a remedy", zap.String("rig", d.Rig), zap.String("remedy", string(d.Remedy.Remedy)), zap.String("error", d.Remedy.Error))
		f.announce(Event{Remedy: d.Remedy})
	}
	if outage.ID != before.ID || outage.Kind != before.Kind {
		f.log.Warn("a rig takes no jobs until a control trial passes there", zap.String("rig", d.Rig),
			zap.String("reason", string(outage.Reason)), zap.String("detail", outage.Detail))
		f.announce(Event{Incident: &outage})
	}
	return nil
}

func (f *fleetLoop) endRigOutage(ctx context.Context, rig string) error {
	if outage, found := f.outages[rig]; found {
		f.log.Info("a rig works again", zap.String("rig", rig), zap.Duration("after", time.Since(outage.Began)))
		delete(f.outages, rig)
	}
	return f.write(ctx, func() error { return f.store.EndIncidents(f.id, rig, time.Now()) })
}
