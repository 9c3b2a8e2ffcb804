package offline

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"
	"time"

	"edrbench/internal/can"
	"edrbench/internal/diag/isotp"
	"edrbench/internal/diag/uds"
	"edrbench/internal/edr"
	"edrbench/internal/rig"
	"edrbench/internal/trial"
)

// Readout says how the ECU is read, by whichever tester.
type Readout struct {
	rig.Readout
	Layout      *edr.Layout
	Diagnostics uds.Settings
	ECU         rig.ECUSettings
	// Erase are the steps that empty the record store.
	Erase []uds.Step
}

// The bytes of ISO 14229 that a listener needs.
const (
	serviceReset, serviceClear, serviceWrite, serviceTesterPresent = 0x11, 0x14, 0x2E, 0x3E
	positive, negative, startRoutine, stillWorking                 = 0x40, 0x7F, 0x01, 0x78
)

// listener follows a tester's talk with the ECU, and sends nothing. Its times are in ms.
type listener struct {
	Readout
	onSlot func(slot trial.Slot, began, ended float64)
	// onUpset tells of a request that may have cost the ECU a record: an erasure, or else a reset.
	onUpset func(at float64, erasure bool)

	ids       [3]can.ID
	receivers [3]*isotp.Receiver
	// request is the latest one that has no final reply yet.
	request []byte
	askedAt float64
	// picks has, for each slot, the requests that pick it. picked counts from 1.
	picks    [][][]byte
	picked   int
	erasures [][]byte
	upload   upload
	// identification is by the DIDs of ECU.Identification.
	identification []string
}

// upload is a transfer in progress, or zero.
type upload struct {
	began   float64
	counter byte
	open    bool
	data    []byte
}

// The indices of a listener's ids.
const fromECU, fromTester, toAll = 0, 1, 2

func newListener(r Readout) *listener {
	d := r.Diagnostics
	l := &listener{
		Readout: r, ids: [3]can.ID{d.ResponseCANID(), d.RequestCANID(), d.FunctionalCANID()}, picked: 1,
		erasures: append(requestsOf(r.Erase), []byte{serviceClear}), identification: make([]string, len(r.ECU.Identification)),
		onUpset: func(float64, bool) {},
	}
	for i, prefix := range []int{d.ResponseAddress, d.RequestAddress, d.FunctionalAddress} {
		from := isotp.Address{ID: l.ids[i], Prefixed: d.ExtendedAddressing, Prefix: byte(prefix)}
		// Another tester may be more patient than ours.
		l.receivers[i] = isotp.NewReceiver(isotp.Config{NCr: max(d.NCr, 10*time.Second), MaxLength: d.MaxLength}, from, from)
	}
	for number := 1; number <= r.Layout.SlotCount(); number++ {
		naming := slices.DeleteFunc(slices.Clone(r.Each), func(step uds.Step) bool { return !uds.NamesSlot([]uds.Step{step}) })
		l.picks = append(l.picks, requestsOf(uds.ForSlot(naming, number)))
	}
	return l
}

// requestsOf lists the requests by which steps can be recognised. The bench file has checked their hex.
func requestsOf(steps []uds.Step) (requests [][]byte) {
	add := func(text string, head ...byte) {
		data, _ := uds.ParseHex(text)
		requests = append(requests, append(head, data...))
	}
	for _, step := range steps {
		switch {
		case step.Routine != nil:
			add(step.Routine.Arguments, uds.ServiceRoutineControl, startRoutine, byte(step.Routine.ID>>8), byte(step.Routine.ID))
		case step.Write != nil:
			add(step.Write.Data, serviceWrite, byte(step.Write.DID>>8), byte(step.Write.DID))
		case step.Request != "":
			add(step.Request)
		}
	}
	return requests
}

func startsWithAny(request []byte, starts [][]byte) bool {
	return slices.ContainsFunc(starts, func(start []byte) bool { return bytes.HasPrefix(request, start) })
}

// take is given every frame with one of the ids. A broken message is left out, and its slot stays unread.
func (l *listener) take(role int, at float64, frame *can.Frame) {
	switch message, _ := l.receivers[role].Receive(time.Duration(at*float64(time.Millisecond)), frame); {
	case len(message) == 0:
	case role == fromECU:
		l.reply(at, message)
	case message[0] != serviceTesterPresent:
		l.request, l.askedAt = append(l.request[:0], message...), at
		if i := slices.IndexFunc(l.picks, func(picks [][]byte) bool { return startsWithAny(message, picks) }); i >= 0 {
			l.picked = i + 1
		}
		if erasure := startsWithAny(message, l.erasures); erasure || message[0] == serviceReset {
			l.onUpset(at, erasure)
		}
	}
}

func (l *listener) reply(at float64, reply []byte) {
	service, refused := reply[0]-positive, reply[0] == negative
	if refused {
		if len(reply) < 3 || reply[2] == stillWorking {
			return
		}
		service = reply[1]
	}
	// Some loggers leave out their own requests.
	request, began := []byte(nil), at
	if len(l.request) > 0 && l.request[0] == service {
		request, began, l.request = l.request, l.askedAt, l.request[:0]
	}
	switch {
	case refused:
		l.refusal(request, reply[2], began, at)
	case service == serviceTesterPresent && l.Diagnostics.Functional:
		// An ECU that is awake does not refuse a functional request, but stays silent.
		l.refusal(l.request, uds.NRCRequestOutOfRange, l.askedAt, at)
		l.request = l.request[:0]
	case service == uds.ServiceReadData:
		l.readData(reply[1:], len(request) > 3, began, at)
	case service == uds.ServiceRequestUpload:
		l.upload = upload{began: began, open: l.Method == rig.ByUpload}
	case service == uds.ServiceTransferData && l.upload.open && len(reply) > 1 && reply[1] != l.upload.counter:
		u, size := &l.upload, cmp.Or(l.Upload.Size, l.Layout.Size)
		u.counter, u.data = u.counter+1, append(u.data, reply[2:]...)
		if u.open = reply[1] == u.counter; u.open && len(u.data) >= size {
			u.open = false
			l.record(l.picked, u.data[:size], u.began, at)
		}
	}
}

// refusal notes an empty slot, if the request was one that picks a slot.
func (l *listener) refusal(request []byte, code byte, began, ended float64) {
	number := 0
	switch {
	case len(request) == 0 || !slices.Contains(l.ECU.EmptySlotNRCs, code):
	case request[0] == uds.ServiceReadData && len(request) == 3:
		number = l.slotOf(binary.BigEndian.Uint16(request[1:]))
	case request[0] == uds.ServiceRequestUpload && l.Method == rig.ByUpload, startsWithAny(request, l.picks[l.picked-1]):
		number = l.picked
	}
	if number > 0 {
		slot := l.slot(number)
		slot.Empty = fmt.Sprintf("NRC 0x%02X", code)
		l.onSlot(slot, began, ended)
	}
}

// readData takes the DIDs of a reply. Where several were asked for, only the layout tells where each ends.
func (l *listener) readData(rest []byte, several bool, began, ended float64) {
	for len(rest) >= 2 {
		did, data := binary.BigEndian.Uint16(rest), rest[2:]
		number := l.slotOf(did)
		if rest = nil; several && number > 0 && len(data) > l.Layout.Size {
			data, rest = data[:l.Layout.Size], data[l.Layout.Size:]
		}
		if number > 0 {
			l.record(number, data, began, ended)
		} else if i := slices.Index(l.ECU.Identification, did); i >= 0 && !several {
			l.identification[i] = edr.Identification(data)
		}
	}
}

// slotOf is the number of the slot that a DID reads, or 0.
func (l *listener) slotOf(did uint16) int {
	if number := slices.Index(l.Layout.DIDs, did) + 1; l.Method != rig.ByUpload && number <= l.Layout.SlotCount() {
		return number
	}
	return 0
}

func (l *listener) slot(number int) trial.Slot {
	if l.Method == rig.ByUpload || number > len(l.Layout.DIDs) {
		return trial.Slot{Number: number}
	}
	return trial.Slot{DID: l.Layout.DIDs[number-1]}
}

func (l *listener) record(number int, data []byte, began, ended float64) {
	slot := l.slot(number)
	slot.Data, slot.Empty = bytes.Clone(data), l.Layout.Empty(data)
	l.onSlot(slot, began, ended)
}

// identity lists the parts of the ECU's identification that have been read.
func (l *listener) identity() (parts []string) {
	for _, part := range l.identification {
		if part != "" && !slices.Contains(parts, part) {
			parts = append(parts, part)
		}
	}
	return parts
}
