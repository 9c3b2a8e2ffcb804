// Package apptest sets up in-process benches for tests.
package apptest

import (
	"cmp"
	"os"
	"path/filepath"
	"testing"

	"go.uber.org/zap"

	"edrbench/internal/app"
	"edrbench/internal/config"
	"edrbench/internal/trial"
)

// Compile builds the bench of a bench file's text. Further files go beside it, as name and content.
func Compile(t testing.TB, benchFile string, files ...string) (*app.Setup, error) {
	t.Helper()
	folder := t.TempDir()
	files = append(files, config.BenchFileName, benchFile)
	for i := 0; i < len(files); i += 2 {
		if err := os.WriteFile(filepath.Join(folder, files[i]), []byte(files[i+1]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	settings, err := app.Load(filepath.Join(folder, config.BenchFileName), nil)
	if err != nil {
		return nil, err
	}
	return app.Compile(settings)
}

// MustCompile is Compile for a bench that has to be valid.
func MustCompile(t testing.TB, benchFile string, files ...string) *app.Setup {
	t.Helper()
	compiled, err := Compile(t, benchFile, files...)
	if err != nil {
		t.Fatal(err)
	}
	return compiled
}

// Rig is an in-process rig that gives each trial a variation of its own.
type Rig struct {
	*app.Opened
	Data               string
	t                  testing.TB
	variation, follows uint64
}

// Open puts a bench on the in-process bus until the test ends.
func Open(t testing.TB, benchFile string, files ...string) *Rig {
	t.Helper()
	return OpenIn(t, t.TempDir(), benchFile, files...)
}

// OpenIn is Open with a data folder of the caller's.
func OpenIn(t testing.TB, data, benchFile string, files ...string) *Rig {
	t.Helper()
	compiled := MustCompile(t, benchFile, files...)
	compiled.Config.Bus.Kind, compiled.Config.Data = app.BusSim, data
	opened, err := compiled.Open(app.Use{Log: zap.NewNop()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { opened.Close() })
	return &Rig{Opened: opened, Data: data, t: t}
}

// Play runs one trial. As in a campaign, a point lets the drive run on.
func (r *Rig) Play(request trial.Request) trial.Result {
	r.t.Helper()
	r.variation++
	request.Variation = r.variation
	if !request.Control {
		request.Follows = r.follows
	}
	result, err := r.Run(r.t.Context(), request)
	if err != nil {
		r.t.Fatal(err)
	}
	r.follows = trial.ToFollow(cmp.Or(result.Drive, request.Variation), result.Verdict)
	return result
}

// Expect runs a point, and fails the test unless it gets the reason.
func (r *Rig) Expect(point trial.Point, reason trial.Reason) trial.Result {
	r.t.Helper()
	result := r.Play(trial.Request{Point: point})
	if result.Reason != reason {
		r.t.Errorf("%v: got %s (%s), want %s", point, result.Reason, result.Detail, reason)
	}
	return result
}
