package app

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"go.uber.org/zap"

	"edrbench/internal/can"
	"edrbench/internal/can/socketcan"
	"edrbench/internal/sim"
)

// reconnectPause is how often the simulated ECU looks for an interface that has gone.
const reconnectPause = 200 * time.Millisecond

// Host is a simulated ECU on SocketCAN. Like a real one, it keeps its records while the link is down.
type Host struct {
	ECU                   *sim.ECU
	transport             *interfaces
	stimulus, diagnostics *socketcan.Conn
	lock                  io.Closer
	log                   *zap.Logger
	stop                  context.CancelFunc
	running               sync.WaitGroup
}

// NewHost connects a simulated ECU, which answers once it is started.
func (b *Setup) NewHost(stimulus, diagnostics string, log *zap.Logger) (*Host, error) {
	ecu, err := b.NewECU()
	if err != nil {
		return nil, err
	}
	h := &Host{ECU: ecu, transport: &interfaces{bench: b, stimulus: stimulus, diagnostics: diagnostics}, log: log, stop: func() {}}
	// Two ECUs on the same ids would garble each other's replies.
	if h.lock, err = socketcan.Lock(fmt.Sprintf("%s ECU %v", diagnostics, b.Config.Diagnostics.ResponseCANID())); err != nil {
		return nil, fmt.Errorf("a simulated ECU is on %s already: %w", diagnostics, socketcan.ErrLocked)
	}
	if h.stimulus, h.diagnostics, err = h.transport.open(); err != nil {
		return nil, errors.Join(err, h.lock.Close())
	}
	return h, nil
}

// checkAlone refuses a bus that something else is using.
func (h *Host) checkAlone() error {
	var event can.Event
	err := h.stimulus.Receive(h.stimulus.Now()+h.transport.listenTime(), &event)
	if errors.Is(err, can.ErrTimeout) {
		return nil
	} else if err != nil {
		return err
	}
	return fmt.Errorf("another program is sending on it (id %v)", event.Frame.ID)
}

// Start runs the ECU in the background until the context ends or the host is closed.
func (h *Host) Start(ctx context.Context) {
	ctx, h.stop = context.WithCancel(ctx)
	h.running.Go(func() {
		for {
			err := h.ECU.Host(ctx, h.stimulus, h.diagnostics)
			if ctx.Err() != nil {
				return
			}
			h.log.Warn("the simulated ECU lost its interface, and waits for it", zap.Error(err))
			h.ECU.Abort()
			if !h.reconnect(ctx) {
				return
			}
		}
	})
}

func (h *Host) reconnect(ctx context.Context) bool {
	for {
		select {
		case <-ctx.Done():
			return false
		case <-time.After(reconnectPause):
		}
		if stimulus, diagnostics, err := h.transport.open(); err == nil {
			h.stimulus.Close()
			h.diagnostics.Close()
			h.stimulus, h.diagnostics = stimulus, diagnostics
			return true
		}
	}
}

// Close stops the ECU and lets go of the interfaces.
func (h *Host) Close() error {
	h.stop()
	h.running.Wait()
	return errors.Join(h.stimulus.Close(), h.diagnostics.Close(), h.lock.Close())
}
