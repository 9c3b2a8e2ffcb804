package export

import (
	"errors"
	"fmt"
	"strings"

	"edrbench/internal/store"
	"edrbench/internal/trial"
)

// origin knows on which rig and ECU each result of a campaign was measured.
type origin struct {
	store.Campaign
	rigs store.Rigs
	// decided has the trial that gave each point its verdict, in a fleet.
	decided map[trial.Point]store.Trial
}

func originOf(from *store.Store, c store.Campaign) (origin, error) {
	rigs, rigsErr := from.Rigs(c.ID)
	played, playedErr := from.RigTrials(c.ID)
	o := origin{Campaign: c, rigs: rigs, decided: map[trial.Point]store.Trial{}}
	for _, t := range played {
		if t.Kind.Proposed() && t.Verdict.Decisive() {
			o.decided[t.Point] = t
		}
	}
	return o, errors.Join(rigsErr, playedErr)
}

// The bench goes with every row, so that a simulated result cannot be pasted elsewhere as a real one.
const benchColumns = "bus,ecu,simulated,campaign"

func (o origin) benchCells(played store.Trial) []cell {
	bench := o.rigs.At(o.Campaign, played).Bench
	return []cell{text(bench.Bus), text(bench.ECU), truth(bench.Simulated), text(o.Name)}
}

// withRig adds the last column.
func (s sheet) withRig() sheet {
	plain := s.row
	s.columns = append(s.columns, "rig")
	s.row = func(i int) []cell { return append(plain(i), text(s.rig(i))) }
	return s
}

func incidents(from *store.Store, c origin) (sheet, error) {
	all, err := from.Incidents(c.ID)
	columns := "incident,began,ended,kind,reason,detail,probes,remedies," + benchColumns
	return sheet{strings.Split(columns, ","), len(all), func(i int) []cell {
		incident := all[i]
		var remedies []string
		for _, use := range incident.Remedies {
			remedies = append(remedies, fmt.Sprintf("%s x %d", use.Remedy, use.Times))
		}
		return append([]cell{
			id(incident.ID), moment(incident.Began), moment(incident.Ended), text(incident.Kind), text(incident.Reason),
			text(incident.Detail), integer(incident.Probes), text(strings.Join(remedies, ", ")),
		}, c.benchCells(store.Trial{Rig: incident.Rig})...)
	}, nil, func(i int) string { return all[i].Rig }}, err
}
