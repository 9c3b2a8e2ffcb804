package dbc

import (
	"cmp"
	"slices"
)

// Page is the values of the multiplexers and of the signals in use, each after its own multiplexer.
type Page []RawValue

// RawValue is the bits of one signal.
type RawValue struct {
	Signal *Signal
	Raw    uint64
}

// Index is the place of a signal in the page, or -1.
func (p Page) Index(s *Signal) int {
	return slices.IndexFunc(p, func(v RawValue) bool { return v.Signal == s })
}

func newPage(choices []choice, used []*Signal) Page {
	var page Page
	for _, c := range choices {
		page = append(page, RawValue{c.multiplexer, c.value()})
	}
	for _, s := range used {
		if page.Index(s) < 0 {
			page = append(page, RawValue{s, s.StartValue})
		}
	}
	slices.SortStableFunc(page, func(a, b RawValue) int { return cmp.Compare(a.Signal.depth(), b.Signal.depth()) })
	return page
}

// Pages shares signals out among frames that take turns. Each page selects all of always, and each of
// the others is on some page. A multiplexer that is itself among the signals is the caller's to set.
func (m *Message) Pages(always, others []*Signal) ([]Page, error) {
	if err := m.Check(always...); err != nil {
		return nil, err
	}
	used := slices.Concat(always, others)
	groups := [][]*Signal{always}
	for i, s := range others {
		if err := m.checkAmong(s, always, others[:i]); err != nil {
			return nil, err
		}
		k := slices.IndexFunc(groups, func(group []*Signal) bool { return together(with(group, s), used) })
		if k < 0 {
			k, groups = len(groups), append(groups, always)
		}
		groups[k] = with(groups[k], s)
	}
	pages := make([]Page, len(groups))
	for i, group := range groups {
		choices, _ := choose(group, used)
		pages[i] = newPage(choices, used)
	}
	return pages, nil
}

// checkAmong checks a signal with all of always, and with those of the others that can be in its frame.
func (m *Message) checkAmong(s *Signal, always, others []*Signal) error {
	err := m.Check(with(always, s)...)
	for _, other := range others {
		if pair := []*Signal{other, s}; err == nil && together(pair, nil) {
			err = m.Check(pair...)
		}
	}
	return err
}

func with(signals []*Signal, s *Signal) []*Signal { return append(slices.Clip(signals), s) }

func together(signals, driven []*Signal) bool {
	_, err := choose(signals, driven)
	return err == nil
}
