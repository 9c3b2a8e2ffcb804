package rig

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"edrbench/internal/can"
	"edrbench/internal/diag/uds"
	"edrbench/internal/edr"
	"edrbench/internal/trial"
)

// Identify asks the ECU who it is. It fails for an ECU that is gone, but not for one that only ignores the question.
func (r *Rig) Identify(ctx context.Context) (trial.Target, error) {
	bench := r.Bench
	if err := r.ready(ctx); err != nil {
		return bench, err
	}
	bench.EarlyEcho = r.tap.EarlyEcho
	dids := r.ECU.Identification
	if err := r.client.Ping(ctx); errors.Is(err, uds.ErrSilent) && r.Readout.Method == ByCommand && !r.client.Heard() {
		// Only the supplier's tool can talk to this ECU, and tell whether it is there.
		dids = nil
	} else if err != nil {
		return bench, r.note(fmt.Errorf("asking whether the ECU is there: %w", err))
	}
	var parts, firmware []string
	for _, did := range dids {
		data, err := r.readIdentification(ctx, did)
		if err != nil {
			return bench, r.note(fmt.Errorf("reading the ECU's identification %04X: %w", did, err))
		}
		if part := edr.Identification(data); part != "" && !slices.Contains(parts, part) {
			parts = append(parts, part)
			if !namesOneUnit(did) {
				firmware = append(firmware, part)
			}
		}
	}
	bench.ECU = cmp.Or(strings.Join(parts, ", "), "unidentified")
	if len(firmware) < len(parts) {
		bench.Firmware = cmp.Or(strings.Join(firmware, ", "), "unidentified")
	}
	r.identity = bench.ECU
	bench.Simulated = bench.Simulated || strings.Contains(bench.ECU, r.SimulatedMarker)
	return bench, nil
}

// namesOneUnit reports whether a DID of ISO 14229-1 differs between ECUs with the same firmware.
func namesOneUnit(did uint16) bool {
	const manufactured, serialNumber, vin, programmed, installed = 0xF18B, 0xF18C, 0xF190, 0xF199, 0xF19D
	return slices.Contains([]uint16{manufactured, serialNumber, vin, programmed, installed}, did)
}

// readIdentification returns nothing for a DID that the ECU does not have.
func (r *Rig) readIdentification(ctx context.Context, did uint16) ([]byte, error) {
	data, err := r.readDID(ctx, did)
	switch {
	case uds.IsNegative(err, uds.NRCRequestOutOfRange, uds.NRCSecurityAccessDenied, uds.NRCServiceNotSupported, uds.NRCServiceNotSupportedInSession):
		return nil, nil
	case !errors.Is(err, uds.ErrSilent):
		return data, err
	}
	if err := r.client.Ping(ctx); err != nil || slices.Contains(r.ignoredDIDs, did) {
		return nil, err
	}
	// Ask once more, or one lost reply would make this ECU look like another.
	if data, err = r.readDID(ctx, did); errors.Is(err, uds.ErrSilent) {
		r.ignoredDIDs = append(r.ignoredDIDs, did)
		return nil, r.client.Ping(ctx)
	}
	return data, err
}

// TryAddressing lists the ids on which something answers one of the standard addressings.
func (r *Rig) TryAddressing(ctx context.Context, addressing uds.Addressing) ([]can.ID, error) {
	if err := r.ready(ctx); err != nil {
		return nil, err
	}
	if r.tap.Stimulus == r.tap.Diagnostics && slices.Contains(r.tap.stimulusIDs, addressing.Request) {
		return nil, fmt.Errorf("the id %v is that of a message of the bench", addressing.Request)
	}
	answered, err := addressing.Try(ctx, r.tap)
	return answered, r.note(err)
}
