package can

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"time"
)

const (
	// monitorPatience is how long a frame's echo and the monitor's copy of it wait for each other.
	monitorPatience = 100 * time.Millisecond
	// monitorPoll is how often the monitor is read while an echo waits.
	monitorPoll = time.Millisecond
)

// Monitored is a bus whose played frames get their times from a second connection to the same wire, on the
// same clock. A played frame that the monitor does not hear has no echo. Closing the bus closes both.
func Monitored(bus, monitor Bus) Bus { return &monitored{Bus: bus, monitor: monitor} }

type monitored struct {
	Bus
	monitor Bus
	// sent holds the echoes, and heard the monitor's frames, that have no partner yet.
	sent, heard []Event
	// ready holds what Receive is to return, from next on.
	ready   []Event
	next    int
	scratch Event
}

func (m *monitored) Close() error { return errors.Join(m.Bus.Close(), m.monitor.Close()) }

func (m *monitored) Receive(deadline time.Duration, event *Event) error {
	for m.next == len(m.ready) {
		m.ready, m.next = m.ready[:0], 0
		now := m.Now()
		if err := m.collect(now); err != nil {
			return err
		}
		if len(m.ready) > 0 {
			break
		}
		if now >= deadline {
			return ErrTimeout
		}
		until := deadline
		if len(m.sent) > 0 {
			until = min(deadline, now+monitorPoll)
		}
		if err := m.Bus.Receive(until, &m.scratch); err == nil {
			m.take(&m.scratch)
		} else if !errors.Is(err, ErrTimeout) {
			return err
		}
	}
	*event = m.ready[m.next]
	m.next++
	return nil
}

func (m *monitored) take(event *Event) {
	if event.Played {
		m.sent = append(m.sent, *event)
	} else {
		m.ready = append(m.ready, *event)
	}
}

// collect reads both connections up to now, and pairs their frames.
func (m *monitored) collect(now time.Duration) error {
	err := m.listen(now)
	if err == nil {
		err = m.drain(m.Bus, now, m.take)
	}
	if err != nil {
		return err
	}
	m.pair()
	slices.SortStableFunc(m.ready, func(a, b Event) int { return cmp.Compare(a.At, b.At) })
	expired := func(e Event) bool { return e.At < now-monitorPatience }
	m.heard = slices.DeleteFunc(m.heard, expired)
	if len(m.sent) > 0 && expired(m.sent[0]) {
		m.sent = slices.DeleteFunc(m.sent, expired)
		return &Fault{Kind: FaultNoAck, Detail: "the monitor interface did not hear frames that were sent; check that it is on the same bus"}
	}
	return nil
}

// listen reads the monitor. Only its loss is a fault: the bus reports the wire's faults itself, and a frame
// that the monitor lost shows as a missing echo.
func (m *monitored) listen(now time.Duration) error {
	for {
		err := m.drain(m.monitor, now, func(e *Event) { m.heard = append(m.heard, *e) })
		if fault, ok := errors.AsType[*Fault](err); !ok || fault.Kind == FaultLinkDown {
			return err
		}
	}
}

func (m *monitored) drain(bus Bus, now time.Duration, keep func(*Event)) error {
	for {
		if err := bus.Receive(0, &m.scratch); errors.Is(err, ErrTimeout) {
			return nil
		} else if err != nil {
			return err
		}
		// This ends the loop on a bus so busy that the queue is never empty.
		if keep(&m.scratch); m.scratch.At > now {
			return nil
		}
	}
}

// pair gives each heard frame to the oldest echo that it can be. An adapter sends in order, so what comes before
// a pair in either list will find no partner.
func (m *monitored) pair() {
	sent, paired := m.sent, 0
	for i := range m.heard {
		heard := &m.heard[i]
		for k := 0; k < len(sent) && sent[k].Due <= heard.At; k++ {
			if echo := &sent[k]; echo.Frame.ID == heard.Frame.ID && heard.At <= echo.At+monitorPatience &&
				bytes.Equal(echo.Frame.Payload(), heard.Frame.Payload()) {
				echo.At = heard.At
				m.ready, sent, paired = append(m.ready, *echo), sent[k+1:], i+1
				break
			}
		}
	}
	m.sent, m.heard = slices.Delete(m.sent, 0, len(m.sent)-len(sent)), slices.Delete(m.heard, 0, paired)
}
