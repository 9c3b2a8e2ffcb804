package fleet

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"go.uber.org/zap"

	"edrbench/internal/trial"
)

// watchRigs follows the roster. It reads an entry when its rig says so, and all of them now and then, to see which have expired.
func (h *Hub) watchRigs(ctx context.Context, hints <-chan *nats.Msg) {
	rigs, listed := map[string]trial.RigState{}, time.Now()
	beats := time.NewTicker(h.lease / beatsPerLease)
	defer beats.Stop()
	for key := ""; ctx.Err() == nil; {
		if key != "" {
			_ = h.call(ctx, callTimeout, func(ctx context.Context) error { return h.readRig(ctx, key, rigs) }) // the next list mends a failure
		} else if err := h.call(ctx, callTimeout, func(ctx context.Context) error { return h.readRigs(ctx, rigs) }); err == nil {
			listed = time.Now()
		} else if time.Since(listed) > h.lease {
			clear(rigs)
		}
		h.showRigs(rigs)
		select {
		case <-ctx.Done():
		case hint := <-hints:
			key = string(hint.Data)
		case <-beats.C:
			key = ""
		}
	}
}

func (h *Hub) readRigs(ctx context.Context, rigs map[string]trial.RigState) error {
	const prefix = "$KV." + rosterBucket + "."
	subjects, err := h.subjects(ctx, "KV_"+rosterBucket, prefix+rigKeyPrefix+"*")
	if err != nil {
		return err
	}
	maps.DeleteFunc(rigs, func(key string, _ trial.RigState) bool { return subjects[prefix+key] == 0 })
	for subject := range subjects {
		if err := h.readRig(ctx, strings.TrimPrefix(subject, prefix), rigs); err != nil {
			return err
		}
	}
	return nil
}

func (h *Hub) readRig(ctx context.Context, key string, rigs map[string]trial.RigState) error {
	name, isRig := strings.CutPrefix(key, rigKeyPrefix)
	if !isRig || CheckName(name) != nil {
		return nil
	}
	entry, err := h.roster.Get(ctx, key)
	if errors.Is(err, jetstream.ErrKeyNotFound) {
		delete(rigs, key)
		return nil
	} else if err != nil {
		return err
	}
	var present presence
	if err := json.Unmarshal(entry.Value(), &present); err != nil || present.Version != h.holder.Version {
		present.Rig = trial.RigState{Activity: trial.RigRefused, Detail: otherVersion(present.Version, h.holder.Version)}
	}
	present.Rig.Name, present.Rig.Version = name, present.Version
	rigs[key] = present.Rig
	return nil
}

func (h *Hub) showRigs(rigs map[string]trial.RigState) {
	now := slices.SortedFunc(maps.Values(rigs), func(a, b trial.RigState) int { return strings.Compare(a.Name, b.Name) })
	before := h.Rigs()
	if reflect.DeepEqual(before, now) {
		return
	}
	for _, rig := range now {
		i := slices.IndexFunc(before, func(other trial.RigState) bool { return other.Name == rig.Name })
		if refused := rig.Activity == trial.RigRefused; refused && (i < 0 || before[i].Activity != rig.Activity) {
			h.log.Warn("a rig is refused", zap.String("rig", rig.Name), zap.String("detail", rig.Detail))
		} else if i < 0 {
			h.log.Info("a rig has joined", zap.String("rig", rig.Name))
		}
	}
	for _, rig := range before {
		if _, present := rigs[rigKeyPrefix+rig.Name]; !present && rig.Activity != trial.RigRefused {
			h.log.Info("a rig has left", zap.String("rig", rig.Name))
		}
	}
	h.mu.Lock()
	h.rigs = now
	h.mu.Unlock()
	signal(h.changed)
}
