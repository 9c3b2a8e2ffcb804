package rig

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"edrbench/internal/diag/uds"
	"edrbench/internal/hook"
	"edrbench/internal/trial"
)

// reader fetches the records in one of the ways of Method.
type reader interface {
	// read runs the steps and then reads a slot, counted from 1. It names the slot also if it fails.
	read(ctx context.Context, number int, steps []uds.Step) (trial.Slot, error)
}

func (r *Rig) reader() reader {
	switch r.Readout.Method {
	case ByUpload:
		return uploadReader{r}
	case ByCommand:
		return commandReader{r}
	default:
		return didReader{r}
	}
}

type didReader struct{ rig *Rig }

func (d didReader) read(ctx context.Context, number int, steps []uds.Step) (trial.Slot, error) {
	did := d.rig.Layout.DIDs[number-1]
	data, err := d.rig.readDID(ctx, did, steps...)
	return trial.Slot{DID: did, Data: data}, err
}

type uploadReader struct{ rig *Rig }

func (u uploadReader) read(ctx context.Context, number int, steps []uds.Step) (trial.Slot, error) {
	memory := u.rig.Readout.Upload
	data, err := u.rig.client.Upload(ctx, uint32(memory.Address), uint32(cmp.Or(memory.Size, u.rig.Layout.Size)), steps...)
	return trial.Slot{Number: number, Data: data}, err
}

type commandReader struct{ rig *Rig }

func (c commandReader) read(ctx context.Context, number int, steps []uds.Step) (trial.Slot, error) {
	r, slot := c.rig, trial.Slot{Number: number}
	if err := r.client.Run(ctx, steps); err != nil {
		return slot, err
	}
	// The tool may use our own diagnostic id, and leave the ECU in any session.
	r.tap.lent = true
	output, err, ofBus := r.runCommand(ctx, uds.CommandForSlot(r.Readout.Command, number), r.Readout.Timeout)
	r.tap.lent = false
	r.client.Forget()
	if err = cmp.Or(ofBus, err); err != nil {
		return slot, err
	}
	if slot.Data, err = uds.ParseHex(string(output)); err == nil {
		return slot, nil
	}
	if len(output) == r.Layout.Size {
		slot.Data = output
		return slot, nil
	}
	return slot, &hook.Error{Err: fmt.Errorf("readout.command must print a record in hex or as its %d raw bytes, and nothing else; "+
		"it printed %d bytes that start with %.40q", r.Layout.Size, len(output), output)}
}

// readRecord reads a slot of the record store, counted from 1.
func (r *Rig) readRecord(ctx context.Context, number int) (trial.Slot, error) {
	slot, err := r.reader().read(ctx, number, uds.ForSlot(r.Readout.Each, number))
	// Only a request that picks the slot can tell that it is empty.
	picking := []byte{uds.ServiceReadData, uds.ServiceRequestUpload}
	if uds.NamesSlot(r.Readout.Each) {
		picking = append(picking, uds.ServiceRoutineControl)
	}
	switch refusal, refused := errors.AsType[*uds.NegativeError](err); {
	case refused && slices.Contains(picking, refusal.Service) && slices.Contains(r.ECU.EmptySlotNRCs, refusal.Code):
		slot.Empty = fmt.Sprintf("NRC 0x%02X", refusal.Code)
	case err != nil:
		return slot, fmt.Errorf("reading record %s: %w", slot.Name(), blameCommand(err))
	default:
		slot.Empty = r.Layout.Empty(slot.Data)
	}
	return slot, nil
}

// blameCommand gives the failure of a user's program a reason that no remedy follows.
func blameCommand(err error) error {
	if _, failed := errors.AsType[*hook.Error](err); failed {
		return &trial.Fault{Reason: trial.ReasonReadoutCommand, Detail: err.Error()}
	}
	return err
}

// readLog reads a part of the DSSAD's log.
func (r *Rig) readLog(ctx context.Context, did uint16) (trial.Slot, error) {
	data, err := r.readDID(ctx, did)
	slot := trial.Slot{DID: did, Data: data}
	switch refusal, refused := errors.AsType[*uds.NegativeError](err); {
	case refused && *refusal == uds.NegativeError{Service: uds.ServiceReadData, Code: uds.NRCRequestOutOfRange}:
		slot.Empty = fmt.Sprintf("NRC 0x%02X", refusal.Code)
	case err != nil:
		return slot, fmt.Errorf("reading the DSSAD's log %04X: %w", did, err)
	}
	return slot, nil
}

// readDID gets a DID's data. An ECU does not refuse a functional request for an unknown DID, so silence
// from one that is otherwise awake stands for that refusal.
func (r *Rig) readDID(ctx context.Context, did uint16, first ...uds.Step) ([]byte, error) {
	data, err := r.client.Read(ctx, did, first...)
	if r.Diagnostics.Functional && errors.Is(err, uds.ErrSilent) {
		if err := r.client.Ping(ctx); err != nil {
			return nil, err
		}
		return nil, &uds.NegativeError{Service: uds.ServiceReadData, Code: uds.NRCRequestOutOfRange}
	}
	return data, err
}
