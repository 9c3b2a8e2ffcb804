package describe

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"edrbench/internal/edr"
	"edrbench/internal/store"
	"edrbench/internal/trial"
	"edrbench/internal/trial/episode"
)

// Stimulus is all that a trial did to the ECU, in ms from the crash. It leaves out the drive before the crash,
// which the checks of the pre-crash data show.
type Stimulus struct {
	// From and To hold every change and every moment.
	From     float64   `json:"from"`
	To       float64   `json:"to"`
	Channels []Channel `json:"channels"`
	Moments  []Moment  `json:"moments"`
}

// Channel is a signal. Its first value is at From, and each holds until the next.
type Channel struct {
	Name string `json:"name"`
	Unit string `json:"unit"`
	// FromECU is set for a signal that the ECU sent, such as its state.
	FromECU bool               `json:"from_ecu"`
	Values  []trial.TimedValue `json:"values"`
}

// Moment is an occurrence for the DSSAD, or an action of the rig.
type Moment struct {
	Time  float64 `json:"t"`
	Label string  `json:"label"`
}

// Sent gathers a trial's stimulus from its evidence. It has no channel if the evidence is no longer kept.
func Sent(c store.Campaign, played store.Trial, evidence trial.Evidence) Stimulus {
	s := Stimulus{Channels: []Channel{}, Moments: []Moment{}}
	s.add(Channel{Name: "Longitudinal acceleration", Unit: "g", Values: evidence.Stimulus})
	// Store format 1 has no Recordings.
	if recording := evidence.Recording; recording != nil {
		if lateral := &recording.Acceleration[trial.Y]; slices.ContainsFunc(lateral.Values, func(g float64) bool { return g != 0 }) {
			s.add(Channel{Name: "Lateral acceleration", Unit: "g", Values: lateral.TimedValues()})
		}
		s.addSignals(c, recording)
		s.addActions(recording.Done)
		if played.Kind != store.KindControl {
			s.addLosses(c.Search.Episode, played.Point)
		}
	}
	slices.SortStableFunc(s.Moments, func(a, b Moment) int { return cmp.Compare(a.Time, b.Time) })
	s.frame()
	return s
}

func (s *Stimulus) add(channel Channel) {
	if len(channel.Values) > 0 {
		s.Channels = append(s.Channels, channel)
	}
}

// addSignals adds those that the scenario set or watched.
func (s *Stimulus) addSignals(c store.Campaign, recording *trial.Recording) {
	setting, occurrences := c.Provenance.Setting, occurrencesOf(c)
	for i := range recording.Signals {
		signal := &recording.Signals[i]
		at := slices.IndexFunc(occurrences, func(o edr.Occurrence) bool { return o.Signal == signal.Name })
		switch {
		case signal.Element != "" || signal.Name == setting("scenario.dssad.clock"):
		case at >= 0 && len(signal.Values) > 1:
			moment := Moment{signal.Times[1], occurrences[at].Name}
			if occurrences[at].Reason != "" {
				moment.Label += fmt.Sprintf(" (reason %g)", signal.Values[1])
			}
			s.Moments = append(s.Moments, moment)
		case at >= 0:
		case signal.Name == setting("scenario.supply"):
			s.add(Channel{Name: "Supply", Unit: "V", Values: signal.TimedValues()})
		default:
			fromECU := signal.Name == setting("scenario.state_signal") || signal.Name == setting("scenario.miss")
			s.add(Channel{Name: signal.Name, FromECU: fromECU, Values: signal.TimedValues()})
		}
	}
}

func (s *Stimulus) addActions(done []trial.DoneAction) {
	labels := map[trial.ActionKind]string{
		trial.ActionReset: "ECU reset", trial.ActionPowerCycle: "power cycle", trial.ActionErase: "records erased",
		trial.ActionPowerOff: "power off", trial.ActionPowerOn: "power on",
	}
	power := []trial.TimedValue{{Time: math.Inf(-1), Value: 1}}
	for _, action := range done {
		s.Moments = append(s.Moments, Moment{action.Time, labels[action.Kind]})
		if value, switches := map[trial.ActionKind]float64{trial.ActionPowerOff: 0, trial.ActionPowerOn: 1}[action.Kind]; switches {
			power = append(power, trial.TimedValue{Time: action.Time, Value: value})
		}
	}
	if len(power) > 1 {
		s.add(Channel{Name: "Power (1 is on)", Values: power})
	}
}

// addLosses takes the lost frames of a drive from its point, because a Recording holds only values.
func (s *Stimulus) addLosses(drive episode.Model, point trial.Point) {
	values, err := drive.Values(point)
	if err != nil {
		return
	}
	for i, d := range drive.Disturbances {
		if d.Kind != episode.Loss {
			continue
		}
		sent := []trial.TimedValue{{Time: math.Inf(-1), Value: 1}}
		for step := range drive.Steps {
			start, length := float64(drive.Start()+step*drive.Step), math.Round(min(values[step*len(drive.Disturbances)+i], d.Limit))
			if length > 0 {
				sent = append(sent, trial.TimedValue{Time: start}, trial.TimedValue{Time: start + length, Value: 1})
			}
		}
		s.add(Channel{Name: "Frames of " + d.Message + " (0 is withheld)", Values: sent})
	}
}

// frame sets From and To. It leaves out the long rest before the first change, which would squeeze the events into a corner.
func (s *Stimulus) frame() {
	for _, channel := range s.Channels {
		if values := channel.Values; len(values) > 1 && !channel.FromECU {
			s.From, s.To = min(s.From, values[1].Time), max(s.To, values[len(values)-1].Time)
		}
		// A reference sensor's measurement need not begin at rest.
		if first := channel.Values[0]; channel.Unit == "g" && first.Value != 0 {
			s.From = min(s.From, first.Time)
		}
	}
	for _, moment := range s.Moments {
		s.From, s.To = min(s.From, moment.Time), max(s.To, moment.Time)
	}
	margin := max(10, (s.To-s.From)/25)
	s.From, s.To = math.Floor(s.From-margin), math.Ceil(s.To+margin)
	for i, channel := range s.Channels {
		framed := []trial.TimedValue{{Time: s.From, Value: channel.Values[0].Value}}
		for _, value := range channel.Values[1:] {
			if value.Time <= s.From {
				framed[0].Value = value.Value
			} else if value.Time <= s.To {
				framed = append(framed, value)
			}
		}
		s.Channels[i].Values = framed
	}
}
