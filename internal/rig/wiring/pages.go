package wiring

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"edrbench/internal/can"
	"edrbench/internal/can/dbc"
)

// samples is how many values of a sweep or a counter are tried to find the pages that it selects.
const samples = 512

// Fill makes the sequence-th frame, but for its counter and checksum. position gives the place of
// Drives[i] in its period.
func (m *Message) Fill(frame *can.Frame, sequence uint64, position func(i int) float64) {
	if m.paged {
		m.compose(frame, sequence, position)
		return
	}
	*frame = m.Template
	for i, drive := range m.Drives {
		if drive.Period > 0 {
			drive.Put(frame, position(i))
		}
	}
}

// compose builds a frame anew, so that it has the start values of the page that it selects.
func (m *Message) compose(frame *can.Frame, sequence uint64, position func(i int) float64) {
	var room [32]dbc.RawValue // This spares most messages an allocation.
	page := append(dbc.Page(room[:0]), m.pages[sequence%uint64(len(m.pages))]...)
	for i, drive := range m.Drives {
		at := 0.0
		if drive.Period > 0 {
			at = position(i)
		}
		drive.Put(frame, at)
		page[page.Index(drive.Signal)].Raw = drive.Signal.Get(frame)
	}
	if counter := m.pageCounter; counter != nil {
		m.Protection.Apply(frame, sequence)
		page[page.Index(counter)].Raw = counter.Get(frame)
	}
	*frame = m.Template
	frame.Data = m.Frame(page).Data
}

// hold gives a signal that is in every frame a constant value.
func (m *Message) hold(signal *dbc.Signal, raw uint64) {
	signal.Put(&m.Template, raw)
	for _, page := range m.pages {
		page[page.Index(signal)].Raw = raw
	}
}

// layOut finds the pages that the driven signals need. Each of them also holds the signals of always.
func (m *Message) layOut(always []*dbc.Signal) (err error) {
	driven := make([]*dbc.Signal, len(m.Drives))
	for i, drive := range m.Drives {
		driven[i] = drive.Signal
		m.paged = m.paged || drive.Signal.IsMultiplexer && drive.Period > 0
	}
	if m.pages, err = m.Pages(always, driven); err != nil {
		return err
	}
	for _, signal := range m.Protection.Signals() {
		if signal.IsMultiplexer {
			m.pageCounter = signal
		}
	}
	m.paged = m.paged || len(m.pages) > 1 || m.pageCounter != nil
	m.Template = m.Frame(nil)
	m.compose(&m.Template, 0, func(i int) float64 { return slices.Max(m.Drives[i].positions()) })
	for _, signal := range always {
		err = cmp.Or(err, m.checkSelected(signal, inEveryFrame))
	}
	for _, drive := range m.Drives {
		wanted := inSomeFrame
		if drive.Element != nil {
			wanted = inEveryRound
			if drive.Signal.Multiplexer != nil {
				drive.Element.Cycle *= time.Duration(len(m.pages))
			}
		}
		err = cmp.Or(err, m.checkSelected(drive.Signal, wanted))
	}
	return err
}

// presence is how often a signal must be sent. In a round, each page has one turn.
type presence int

const (
	inSomeFrame presence = iota
	inEveryRound
	inEveryFrame
)

// checkSelected refuses a signal that its multiplexers select too seldom.
func (m *Message) checkSelected(signal *dbc.Signal, wanted presence) error {
	for s := signal; s.Multiplexer != nil; s = s.Multiplexer {
		values, driven := m.values(s.Multiplexer)
		leftOut := slices.ContainsFunc(values, func(raw uint64) bool { return !s.Selects(raw) })
		switch {
		case !slices.ContainsFunc(values, s.Selects), leftOut && driven && wanted == inEveryRound:
			return fmt.Errorf("the value of %s takes %s out of the frame; leave the multiplexer out", s.Multiplexer.Name, signal.Name)
		case leftOut && wanted == inEveryFrame:
			return fmt.Errorf("%s must be in every frame, and %s also selects other pages", signal.Name, s.Multiplexer.Name)
		}
	}
	return nil
}

// values lists the raw values that a multiplexer takes, and says whether the bench file sets them.
func (m *Message) values(multiplexer *dbc.Signal) (values []uint64, driven bool) {
	var frame can.Frame
	switch i := slices.IndexFunc(m.Drives, func(d *Drive) bool { return d.Signal == multiplexer }); {
	case i >= 0 && m.Drives[i].states != nil:
		return m.Drives[i].states, true
	case i >= 0 || multiplexer == m.pageCounter:
		for k := range samples {
			if m.Protection.Apply(&frame, uint64(k)); i >= 0 {
				m.Drives[i].Put(&frame, float64(k)/samples)
			}
			values = append(values, multiplexer.Get(&frame))
		}
		return values, true
	}
	for _, page := range m.pages {
		if k := page.Index(multiplexer); k >= 0 {
			values = append(values, page[k].Raw)
		} else {
			values = append(values, multiplexer.StartValue)
		}
	}
	return values, false
}
