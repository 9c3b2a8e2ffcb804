package export

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"edrbench/internal/store"
	"edrbench/internal/trial"
)

// sheet is a table whose rows are made as they are written.
type sheet struct {
	columns []string
	rows    int
	row     func(int) []cell
	// point is nil if the rows have none.
	point func(int) trial.Point
	rig   func(int) string
}

// withParameters adds a column for each of a scenario's further parameters.
func (s sheet) withParameters(names []string) sheet {
	if len(names) == 0 || s.point == nil {
		return s
	}
	plain := s.row
	for _, name := range names {
		if slices.Contains(s.columns, name) || name == "rig" {
			name = "parameter." + name
		}
		s.columns = append(s.columns, name)
	}
	s.row = func(i int) []cell {
		row, values := plain(i), s.point(i).Params.Map()
		for _, name := range names {
			if value, given := values[name]; given {
				row = append(row, decimal(value))
			} else {
				row = append(row, cell{})
			}
		}
		return row
	}
	return s
}

// cell is text, or else a number or truth value as JSON and CSV both write it. The zero cell is empty.
type cell struct {
	content string
	isText  bool
}

func text[S ~string](value S) cell        { return cell{content: string(value), isText: true} }
func integer[I int | int64](value I) cell { return cell{content: strconv.FormatInt(int64(value), 10)} }
func unsigned(value uint64) cell          { return cell{content: strconv.FormatUint(value, 10)} }
func decimal(value float64) cell          { return cell{content: strconv.FormatFloat(value, 'f', -1, 64)} }
func milliseconds(value time.Duration) cell {
	return decimal(float64(value) / float64(time.Millisecond))
}

func id(value int64) cell {
	if value == 0 {
		return cell{}
	}
	return integer(value)
}

func truth(value bool) cell { return cell{content: strconv.FormatBool(value)} }

func moment(value time.Time) cell {
	if value.IsZero() {
		return cell{}
	}
	return text(value.Format("2006-01-02T15:04:05.000Z07:00"))
}

func archive(from *store.Store, c origin) (sheet, error) {
	outcomes, err := from.Archive(c.ID)
	columns := "t_start,t_end,verdict,cycle,source,reason,trial," + benchColumns + ",reruns,reproduced"
	return sheet{strings.Split(columns, ","), len(outcomes), func(i int) []cell {
		o := outcomes[i]
		row := []cell{
			integer(o.Point.Start), integer(o.Point.End), text(o.Verdict), integer(o.Cycle), text(o.Source),
			text(o.Reason), id(o.Trial),
		}
		return append(append(row, c.benchCells(c.decided[o.Point])...), integer(o.Reruns), integer(o.Reproduced))
	}, func(i int) trial.Point { return outcomes[i].Point }, func(i int) string { return c.decided[outcomes[i].Point].Rig }}, err
}

func cycles(from *store.Store, c origin) (sheet, error) {
	log, err := from.Log(c.Campaign)
	columns := "cycle,t_start,t_end,V1,V2,V3,f,sigma,seed,verdict," + benchColumns
	return sheet{strings.Split(columns, ","), len(log), func(i int) []cell {
		entry, score := log[i], make([]cell, 5)
		if s := entry.Score; s != nil {
			score = []cell{decimal(s.V1), decimal(s.V2), decimal(s.V3), decimal(s.F), decimal(s.Sigma)}
		}
		row := append([]cell{integer(entry.Cycle), integer(entry.Point.Start), integer(entry.Point.End)}, score...)
		return append(append(row, unsigned(c.Seed()), text(entry.Verdict)), c.benchCells(c.decided[entry.Point])...)
	}, func(i int) trial.Point { return log[i].Point }, func(i int) string { return c.decided[log[i].Point].Rig }}, err
}

func trials(from *store.Store, c origin) (sheet, error) {
	runs, err := from.Trials(store.Filter{Campaign: c.ID})
	columns := "trial,time,kind,cycle,t_start,t_end,verdict,reason,detail,rerun_of,variation," +
		"prepare_ms,play_ms,readback_ms,send_error_median_ms,send_error_p99_ms,send_error_max_ms,has_trace," + benchColumns
	return sheet{strings.Split(columns, ","), len(runs), func(i int) []cell {
		t := runs[i]
		var start, end cell
		if t.Kind != store.KindControl {
			start, end = integer(t.Point.Start), integer(t.Point.End)
		}
		return append([]cell{
			id(t.ID), moment(t.Time), text(t.Kind), integer(t.Cycle), start, end,
			text(t.Verdict), text(t.Reason), text(t.Detail), id(t.RerunOf), unsigned(t.Variation),
			milliseconds(t.Phases.Prepare), milliseconds(t.Phases.Play), milliseconds(t.Phases.Readback),
			milliseconds(t.SendError.Median), milliseconds(t.SendError.P99), milliseconds(t.SendError.Max),
			truth(t.HasTrace),
		}, c.benchCells(t)...)
	}, func(i int) trial.Point { return runs[i].Point }, func(i int) string { return runs[i].Rig }}, err
}
