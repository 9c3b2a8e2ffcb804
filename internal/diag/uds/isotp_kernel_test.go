//go:build cankernel

package uds

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"edrbench/internal/can"
	"edrbench/internal/can/socketcan"
)

const kernelBus = "vcan0"

// From linux/can/isotp.h.
const (
	solISOTP      = unix.SOL_CAN_BASE + unix.CAN_ISOTP
	optionGeneral = 1
	optionFlow    = 2
	optionLink    = 5
	flagAddress   = 0x002 | 0x200
	flagPadding   = 0x004 | 0x008
	flagCheckPad  = 0x010 | 0x020
	fdMTU         = 72
)

type kernelCase struct {
	name string
	// request and reply are lengths.
	request, reply int
	adjust         func(*Settings)
	// stMinCode is the kernel's side of Settings.STmin.
	stMinCode byte
}

func kernelCases() []kernelCase {
	fd := func(s *Settings) { s.FD = true }
	addressed := func(s *Settings) { s.ExtendedAddressing, s.RequestAddress, s.ResponseAddress = true, 0x01, 0xF1 }
	return []kernelCase{
		{name: "record", request: 3, reply: 775, adjust: func(*Settings) {}},
		{name: "FD record", request: 3, reply: 775, adjust: fd},
		{name: "FD single frames", request: 8, reply: 62, adjust: fd},
		{name: "extended addressing", request: 7, reply: 775, adjust: addressed},
		{name: "FD extended addressing", request: 61, reply: 62, adjust: func(s *Settings) { fd(s); addressed(s) }},
		{name: "29-bit ids", request: 100, reply: 775, adjust: func(s *Settings) {
			s.RequestID, s.ResponseID, s.Padding = 0x18DA58F1, 0x18DAF158, 0xAA
		}},
		{name: "long", request: 4096, reply: 8000, adjust: func(*Settings) {}},
		{name: "FD long", request: 8000, reply: 4096, adjust: fd},
		{name: "blocks", request: 300, reply: 775, stMinCode: 3, adjust: func(s *Settings) { s.BlockSize, s.STmin = 5, 3*ms }},
		{name: "microseconds", request: 300, reply: 775, stMinCode: 0xF9, adjust: func(s *Settings) {
			s.BlockSize, s.STmin = 17, 900*time.Microsecond
		}},
	}
}

func (c kernelCase) messages() (s Settings, request, reply []byte) {
	s = DefaultSettings()
	// A reread would hide a disagreement, and an emulated machine may be slow.
	s.Rereads, s.Margin = 0, 5*time.Second
	c.adjust(&s)
	if c.request == 3 {
		return s, checkedHex("22 FA 13"), append(checkedHex("62 FA 13"), pattern(c.reply-3, 2)...)
	}
	// The reply to TransferData repeats the block counter.
	return s, append([]byte{0x36, 1}, pattern(c.request-2, 1)...), append([]byte{0x76, 1}, pattern(c.reply-2, 2)...)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// kernelSocket opens an ISO-TP socket that insists on the configured padding.
func (c kernelCase) kernelSocket(t *testing.T, s Settings, asECU bool) int {
	t.Helper()
	tx, rx := s.addresses().request, s.addresses().response
	if asECU {
		tx, rx = rx, tx
	}
	socket, err := unix.Socket(unix.AF_CAN, unix.SOCK_DGRAM, unix.CAN_ISOTP)
	must(t, err)
	t.Cleanup(func() { _ = unix.Close(socket) })
	set := func(option int, value ...byte) {
		must(t, unix.SetsockoptString(socket, solISOTP, option, string(value)))
	}
	flags := uint32(flagPadding | flagCheckPad)
	if s.ExtendedAddressing {
		flags |= flagAddress
	}
	set(optionGeneral, append(binary.NativeEndian.AppendUint32(nil, flags), 0, 0, 0, 0, tx.Prefix, byte(s.Padding), byte(s.Padding), rx.Prefix)...)
	set(optionFlow, byte(s.BlockSize), c.stMinCode, 0)
	if s.FD {
		set(optionLink, fdMTU, can.MaxFDLen, 0)
	}
	must(t, unix.SetsockoptTimeval(socket, unix.SOL_SOCKET, unix.SO_RCVTIMEO, &unix.Timeval{Sec: 20}))
	link, err := net.InterfaceByName(kernelBus)
	must(t, err)
	wire := func(id can.ID) uint32 {
		if id.Extended {
			return id.Value | unix.CAN_EFF_FLAG
		}
		return id.Value
	}
	must(t, unix.Bind(socket, &unix.SockaddrCAN{Ifindex: link.Index, RxID: wire(rx.ID), TxID: wire(tx.ID)}))
	return socket
}

func expectFromKernel(socket int, want []byte) error {
	got := make([]byte, 2*len(want))
	n, err := unix.Read(socket, got)
	for errors.Is(err, unix.EINTR) {
		n, err = unix.Read(socket, got)
	}
	if err != nil || !bytes.Equal(got[:n], want) {
		return errors.Join(fmt.Errorf("the kernel read %d bytes that are not the %d sent", n, len(want)), err)
	}
	return nil
}

func sendByKernel(socket int, message []byte) error {
	_, err := unix.Write(socket, message)
	return err
}

func openBus(t *testing.T, filters ...can.Filter) can.Bus {
	t.Helper()
	bus, err := socketcan.Open(kernelBus, filters...)
	must(t, err)
	t.Cleanup(func() { _ = bus.Close() })
	return bus
}

// checkSTmin checks the kernel's timestamps of the consecutive frames that we sent.
func checkSTmin(t *testing.T, witness can.Bus, least time.Duration) {
	t.Helper()
	var (
		event  can.Event
		last   time.Duration
		frames int
	)
	for least > 0 && witness.Receive(0, &event) == nil {
		if event.Frame.Data[0]>>4 == 2 {
			if frames++; event.At-last < least {
				t.Errorf("consecutive frame %d came after %v; STmin is %v", frames, event.At-last, least)
			}
			last = event.At
		}
	}
	if least > 0 && frames == 0 {
		t.Error("saw no consecutive frames")
	}
}

func TestKernelServesOurClient(t *testing.T) {
	for _, c := range kernelCases() {
		t.Run(c.name, func(t *testing.T) {
			s, request, reply := c.messages()
			socket, witness, bus := c.kernelSocket(t, s, true), openBus(t, can.Exactly(s.RequestCANID())), openBus(t)
			client, err := NewClient(bus, s)
			must(t, err)
			var ecu errgroup.Group
			ecu.Go(func() error {
				if err := expectFromKernel(socket, request); err != nil {
					return err
				}
				return errors.Join(sendByKernel(socket, Negative(request[0], NRCResponsePending)), sendByKernel(socket, reply))
			})
			bus.Play(&ticker{due: bus.Now()})
			got, err := client.Request(t.Context(), request)
			bus.Play(nil)
			must(t, errors.Join(err, ecu.Wait()))
			if !bytes.Equal(got, reply) {
				t.Errorf("got %d bytes that are not the %d sent", len(got), len(reply))
			}
			checkSTmin(t, witness, s.STmin)
		})
	}
}

func TestKernelReadsOurServer(t *testing.T) {
	for _, c := range kernelCases() {
		t.Run(c.name, func(t *testing.T) {
			s, request, reply := c.messages()
			socket, witness, bus := c.kernelSocket(t, s, false), openBus(t, can.Exactly(s.ResponseCANID())), openBus(t)
			server := newServer(t, s, func(_ time.Duration, got []byte) Reply {
				if !bytes.Equal(got, request) {
					t.Errorf("got %d bytes that are not the %d sent", len(got), len(request))
				}
				return Reply{Data: reply}
			})
			ctx, stop := context.WithCancel(t.Context())
			var ecu errgroup.Group
			ecu.Go(func() error { return can.Host(ctx, bus, server) })
			err := errors.Join(sendByKernel(socket, request), expectFromKernel(socket, reply))
			stop()
			must(t, errors.Join(err, ecu.Wait()))
			checkSTmin(t, witness, s.STmin)
		})
	}
}
