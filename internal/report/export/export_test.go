package export

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"edrbench/internal/search"
	"edrbench/internal/store"
	"edrbench/internal/trial"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func exampleStore(t *testing.T, name string) (*store.Store, store.Campaign) {
	st := must(store.Open(t.TempDir()))
	t.Cleanup(func() { _ = st.Close() })
	plan := store.Plan{Name: name, Mode: store.ModeRig, Search: search.DefaultSettings()}
	plan.Search.Seed, plan.Search.KnownFailures = new(uint64(42)), []trial.Point{{Start: -50, End: -40}}
	id := must(st.Create(plan, false)).ID
	must(0, st.Bind(id, trial.Target{Bus: trial.BusSim, ECU: "sim 1", Simulated: true}))

	point, when := trial.Point{Start: -4025, End: -300}, time.UnixMilli(1_700_000_000_250)
	must(0, st.AddCycle(id, store.Cycle{Number: 1, Batch: search.Batch{Tests: []search.Proposal{
		{Point: point, Score: &search.Score{V1: 0.25, V3: 1e-7, F: 0.5, Sigma: 50}}, {Point: trial.Point{Start: -9, End: 3}},
	}}}))
	must(0, st.SaveRig(id, store.Rig{Name: "left", Bench: trial.Target{Bus: trial.BusSim, ECU: "sim 2", Simulated: true}}))
	must(st.SaveIncident(trial.Incident{
		Campaign: id, Rig: "left", Kind: trial.IncidentRigFault, Reason: trial.ReasonSilent, Detail: "no answer", Began: when.UTC(), Probes: 4,
		Remedies: []trial.RemedyUse{{Remedy: trial.RemedyReset, Times: 2}},
	}))
	must(0, st.Commit(id, 0, []*store.Entry{
		{Trial: store.Trial{Campaign: id, Kind: store.KindControl, Time: when, Verdict: trial.Pass, Reason: trial.ReasonOK}},
		{
			Trial: store.Trial{
				Campaign: id, Cycle: 1, Kind: store.KindSearch, Point: point, Time: when, Variation: 9, Rig: "left",
				Verdict: trial.Fail, Reason: trial.ReasonDeltaV, Detail: "-3 km/h, not -12",
				Phases: trial.Phases{Play: 5500 * time.Millisecond}, SendError: trial.Spread{P99: 6 * time.Microsecond},
			},
			Concludes: true, Reproduction: trial.Reproduction{Reruns: 2, Reproduced: 1},
		},
	}))
	return st, must(st.Latest())
}

func written(st *store.Store, c store.Campaign, table Table, format Format) *bytes.Buffer {
	var out bytes.Buffer
	must(0, Write(&out, st, c, table, format))
	return &out
}

func TestTablesAsCSV(t *testing.T) {
	st, c := exampleStore(t, "night")
	for table, want := range map[Table]string{
		Archive: `t_start,t_end,verdict,cycle,source,reason,trial,bus,ecu,simulated,campaign,reruns,reproduced,rig
-50,-40,fail,0,manual,reported,,sim,sim 1,true,night,0,0,
-4025,-300,fail,1,hil,delta_v,2,sim,sim 2,true,night,2,1,left
`,
		Cycles: `cycle,t_start,t_end,V1,V2,V3,f,sigma,seed,verdict,bus,ecu,simulated,campaign,rig
1,-4025,-300,0.25,0,0.0000001,0.5,50,42,fail,sim,sim 2,true,night,left
1,-9,3,,,,,,42,,sim,sim 1,true,night,
`,
		Incidents: `incident,began,ended,kind,reason,detail,probes,remedies,bus,ecu,simulated,campaign,rig
1,2023-11-14T22:13:20.250Z,,rig_fault,ecu_silent,no answer,4,ecu_reset x 2,sim,sim 2,true,night,left
`,
		Trials: "trial,time,kind,cycle,t_start,t_end,verdict,reason,detail,rerun_of,variation,prepare_ms,play_ms,readback_ms," +
			`send_error_median_ms,send_error_p99_ms,send_error_max_ms,has_trace,bus,ecu,simulated,campaign,rig
1,2023-11-14T22:13:20.250Z,control,0,,,pass,ok,,,0,0,0,0,0,0,0,false,sim,sim 1,true,night,
2,2023-11-14T22:13:20.250Z,search,1,-4025,-300,fail,delta_v,"'-3 km/h, not -12",,9,0,5500,0,0,0.006,0,false,sim,sim 2,true,night,left
`,
	} {
		if diff := cmp.Diff(want, written(st, c, table, CSV).String()); diff != "" {
			t.Errorf("%s (-want +got):\n%s", table, diff)
		}
	}
}

func TestJSONHoldsWhatCSVDoes(t *testing.T) {
	const name = `=HYPERLINK("x", "<b>ü</b>")`
	st, c := exampleStore(t, name)
	for _, table := range Tables() {
		records := must(csv.NewReader(written(st, c, table, CSV)).ReadAll())
		var objects []map[string]json.RawMessage
		must(0, json.Unmarshal(written(st, c, table, JSON).Bytes(), &objects))
		if len(objects) != len(records)-1 {
			t.Fatalf("%s: %d objects for %d records", table, len(objects), len(records)-1)
		}
		for row, object := range objects {
			for i, key := range records[0] {
				value := string(object[key])
				if value == "null" || strings.HasPrefix(value, `"`) {
					value = ""
					must(0, json.Unmarshal(object[key], &value))
					if key == "campaign" && value != name || strings.HasPrefix(key, "t_") && value != "" {
						t.Errorf("%s: %s is the text %q", table, key, value)
					}
					value = Inert(value)
				}
				if value != records[row+1][i] || len(object) != len(records[0]) {
					t.Errorf("%s, row %d, %s: %q in JSON and %q in CSV", table, row, key, value, records[row+1][i])
				}
			}
		}
	}
}

func TestAnEmptyTableIsAnEmptyArray(t *testing.T) {
	st, c := exampleStore(t, "")
	c.ID++
	if got := written(st, c, Archive, JSON).String(); got != "[\n]\n" {
		t.Errorf("got %q", got)
	}
}

func TestFormulasStayText(t *testing.T) {
	for text, want := range map[string]string{
		"=1+1": "'=1+1", "+1": "'+1", "-1+1": "'-1+1", "@SUM(A1)": "'@SUM(A1)", " =1": " '=1", "\t=1": "\t'=1",
		"a;=1": "a;'=1", `a;"=1`: `a;"'=1`, "＝1": "'＝1", "a=b-c": "a=b-c", "(-9, -1)": "(-9, -1)", "": "",
	} {
		if got := Inert(text); got != want {
			t.Errorf("Inert(%q) = %q, want %q", text, got, want)
		}
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, fmt.Errorf("no room") }

func TestAFailedWriteIsReported(t *testing.T) {
	st, c := exampleStore(t, "")
	for _, format := range Formats() {
		if Write(fullDisk{}, st, c, Archive, format) == nil {
			t.Errorf("%s: no error", format)
		}
	}
}
