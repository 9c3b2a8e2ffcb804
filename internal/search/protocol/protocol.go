// Package protocol lets another rig or a script drive a search strategy through JSON lines.
package protocol

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"edrbench/internal/input/suggest"
	"edrbench/internal/search"
	"edrbench/internal/trial"
)

// MaxLine is the length of the longest request in bytes. It holds about 150,000 results.
const MaxLine = 8 << 20

const byteOrderMark = "\uFEFF"

// Search is the run that Serve offers.
type Search struct {
	Space trial.Space
	// New returns the strategy as it is before its first cycle, the same at every call.
	New func() (search.Strategy, error)
	// Known holds the failures known in advance.
	Known []trial.Outcome
}

// reply has exactly one field set.
type reply struct {
	Tests []trial.Point `json:"tests,omitzero"`
	OK    bool          `json:"ok,omitzero"`
	PFail []float64     `json:"p_fail,omitzero"`
	Error string        `json:"error,omitzero"`
}

// Serve answers each request line with one line until the input ends. A bad request gets an error
// reply and changes nothing.
func Serve(in io.Reader, out io.Writer, run Search) error {
	session, err := newSession(run)
	if err != nil {
		return err
	}
	reader, encoder := bufio.NewReader(in), json.NewEncoder(out)
	for {
		line, tooLong, readErr := readLine(reader)
		if readErr != nil && !errors.Is(readErr, io.EOF) {
			return fmt.Errorf("read a request: %w", readErr)
		}
		if tooLong {
			err = encoder.Encode(reply{Error: fmt.Sprintf("the line is longer than %d bytes; split the request", MaxLine)})
		} else if len(line) > 0 {
			answer, problem := respond(session, run.Space, line)
			if problem != nil {
				answer = reply{Error: problem.Error()}
			}
			err = encoder.Encode(answer)
		}
		if err != nil {
			return fmt.Errorf("write a reply: %w", err)
		}
		if readErr != nil {
			return nil
		}
	}
}

// readLine returns the next line without surrounding space, or skips one that is longer than MaxLine.
func readLine(reader *bufio.Reader) (line []byte, tooLong bool, err error) {
	for more := true; more; more = errors.Is(err, bufio.ErrBufferFull) {
		var part []byte
		part, err = reader.ReadSlice('\n')
		part = bytes.TrimSuffix(part, []byte("\n"))
		tooLong = tooLong || len(line)+len(part) > MaxLine
		if !tooLong {
			line = append(line, part...)
		}
	}
	if tooLong {
		return nil, true, err
	}
	return bytes.TrimSpace(bytes.TrimPrefix(line, []byte(byteOrderMark))), false, err
}

func respond(s *session, space trial.Space, line []byte) (reply, error) {
	r, err := parseRequest(line)
	if err != nil {
		return reply{}, err
	}
	switch strings.ToLower(r.Op) {
	case "ask":
		return reply{Tests: s.ask()}, nil
	case "tell":
		outcomes, err := r.outcomes(space)
		if err != nil {
			return reply{}, err
		}
		s.tell(outcomes)
		return reply{OK: true}, nil
	case "predict":
		points, err := r.points(space)
		if err != nil {
			return reply{}, err
		}
		probabilities, err := s.predict(points)
		return reply{PFail: append([]float64{}, probabilities...)}, err
	case "":
		return reply{}, errors.New(`"op" is missing; it is ask, tell or predict`)
	}
	return reply{}, suggest.Unknown("op", r.Op, []string{"ask", "tell", "predict"})
}
