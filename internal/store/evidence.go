package store

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/klauspost/compress/gzip"

	"edrbench/internal/trial"
	"edrbench/internal/trial/episode"
)

// ErrNoTrace means that a trial exists but its trace was not kept.
var ErrNoTrace = errors.New("no trace is kept")

// Packer turns results into entries. It is not safe for concurrent use.
type Packer struct {
	store      *Store
	compressor *gzip.Writer
	// These are of the campaign that the last trace came from.
	campaign int64
	ranges   trial.Domain
	drive    episode.Model
	topK     int
}

// NewPacker returns a packer for entries of this store.
func (s *Store) NewPacker() *Packer {
	compressor, _ := gzip.NewWriterLevel(nil, gzip.BestSpeed) // the level is valid
	return &Packer{store: s, compressor: compressor}
}

// Pack completes a trial with its result and compresses the evidence. It asks for the trace only if
// that will be kept. The entry is good even if there is an error, and then lacks some evidence.
func (p *Packer) Pack(run Trial, result trial.Result) (*Entry, error) {
	run.Time = time.Now().UTC().Truncate(time.Millisecond)
	run.Verdict, run.Reason, run.Detail = result.Verdict, result.Reason, result.Detail
	run.Stimulated, run.SlotsFull = result.Stimulated, result.SlotsFull
	run.Phases, run.SendError = result.Phases, result.SendError
	entry := &Entry{Trial: run, feedback: result.Feedback, record: bytes.Clone(result.Evidence.Record)}
	if p.store.writer == nil || p.store.writer.evidenceCap.Load() == 0 {
		return entry, nil
	}

	var checksErr, traceErr error
	checks := result.Evidence
	// The record has a column of its own, and the stimulus is part of the Recording.
	checks.Record = nil
	if checks.Recording != nil {
		checks.Stimulus = nil
	}
	entry.checks, checksErr = p.compress(func(w io.Writer) error { return json.NewEncoder(w).Encode(checks) })
	if result.Trace != nil && p.KeepsTrace(run) {
		entry.place = p.placeOf(run)
		entry.trace, traceErr = p.compress(result.Trace)
	}
	return entry, errors.Join(checksErr, traceErr)
}

// KeepsTrace reports whether the trace of such a trial is within its quota. If the quota cannot be
// read, the answer is yes, and Commit decides.
func (p *Packer) KeepsTrace(run Trial) bool {
	s := p.store
	if s.writer == nil || s.writer.evidenceCap.Load() == 0 {
		return false
	}
	if p.campaign != run.Campaign {
		campaign, err := s.Campaign(run.Campaign)
		if err != nil {
			return true
		}
		p.campaign, p.ranges = campaign.ID, campaign.Search.Ranges()
		p.drive, p.topK = campaign.Search.Episode, campaign.Search.AST.TopK
		if campaign.Conformance != nil {
			// Without ranges, each test is a cell of its own.
			p.ranges = trial.Domain{}
		}
	}
	group := groupOf(&Entry{Trial: run, place: p.placeOf(run)})
	given, err := group.given(s.readers)
	return err != nil || given < group.quota
}

func (p *Packer) placeOf(run Trial) place {
	at := place{cell: p.ranges.Cell(run.Point)}
	if values, err := p.drive.Values(run.Point); err == nil && p.drive.Steps > 0 {
		at.topK, at.logLikelihood = p.topK, p.drive.LogLikelihood(values)
	}
	return at
}

func (p *Packer) compress(write func(io.Writer) error) ([]byte, error) {
	var packed bytes.Buffer
	p.compressor.Reset(&packed)
	if err := errors.Join(write(p.compressor), p.compressor.Close()); err != nil {
		return nil, err
	}
	return packed.Bytes(), nil
}

// Evidence returns a trial's raw record and, unless the disk cap dropped them, its Recording and checks.
func (s *Store) Evidence(id int64) (trial.Evidence, error) {
	type row struct{ record, checks []byte }
	kept, err := first(s.readers, func(r *row) []any { return []any{&r.record, &r.checks} },
		`SELECT record, checks FROM trials LEFT JOIN evidence ON evidence.trial = id WHERE id = ?`, id)
	evidence := trial.Evidence{Record: kept.record}
	if err == nil && kept.checks != nil {
		var text []byte
		if text, err = decompress(kept.checks); err == nil {
			err = json.Unmarshal(text, &evidence)
		}
	}
	if evidence.Recording != nil {
		evidence.Stimulus = evidence.Recording.Acceleration[trial.X].TimedValues()
	}
	if err != nil {
		return trial.Evidence{}, fmt.Errorf("trial %d in %s: %w", id, s.dir, err)
	}
	return evidence, nil
}

// Trace returns a trial's frames as a candump log, or ErrNoTrace, or ErrNotFound.
func (s *Store) Trace(id int64) ([]byte, error) {
	packed, err := first(s.readers, scalar[[]byte],
		`SELECT trace FROM trials LEFT JOIN evidence ON evidence.trial = id WHERE id = ?`, id)
	if err == nil && packed == nil {
		err = ErrNoTrace
	}
	if err != nil {
		return nil, fmt.Errorf("trial %d in %s: %w", id, s.dir, err)
	}
	return decompress(packed)
}

func decompress(packed []byte) ([]byte, error) {
	reader, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(reader)
}
