package web

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"strconv"
	"strings"

	"edrbench/internal/campaign"
	"edrbench/internal/search"
	"edrbench/internal/store"
)

// maxBody has room for failurelist.MaxPoints points.
const maxBody = 4 << 20

// Error is the body of every answer that is not a success.
type Error struct {
	Status  int    `json:"-"`
	Message string `json:"error"`
	// Problems names the settings at fault, and Points the entries of a list.
	Problems []search.Problem `json:"problems,omitempty"`
	Points   []store.BadPoint `json:"points,omitempty"`
}

func (e *Error) Error() string { return e.Message }

func refuse(status int, format string, arguments ...any) error {
	return &Error{Status: status, Message: fmt.Sprintf(format, arguments...)}
}

func badRequest(err error) error { return refuse(http.StatusBadRequest, "%v", err) }

func asError(err error) *Error {
	if known, ok := errors.AsType[*Error](err); ok {
		return known
	}
	failure := &Error{Status: http.StatusInternalServerError, Message: err.Error()}
	_, badInput := errors.AsType[*campaign.InputError](err)
	switch bad, badPoints := errors.AsType[*store.BadPointsError](err); {
	case badPoints:
		failure.Status, failure.Points = http.StatusBadRequest, bad.Points
	case badInput:
		failure.Status = http.StatusBadRequest
	case errors.Is(err, store.ErrNotFound), errors.Is(err, store.ErrNoTrace), errors.Is(err, store.ErrNoCampaign):
		failure.Status = http.StatusNotFound
	case errors.Is(err, campaign.ErrIdle), errors.Is(err, campaign.ErrActive), errors.Is(err, campaign.ErrNotCurrent),
		errors.Is(err, campaign.ErrNotServing), errors.Is(err, campaign.ErrNotManual):
		failure.Status = http.StatusConflict
	case errors.Is(err, store.ErrDiskFull):
		failure.Status = http.StatusInsufficientStorage
	}
	return failure
}

// endpoint is a handler that returns its error, unless it has begun to write.
type endpoint func(http.ResponseWriter, *http.Request) error

func (e endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if err := e(w, r); err != nil {
		failure := asError(err)
		w.Header().Del("Content-Disposition")
		_ = writeJSON(w, failure.Status, failure) // an Error always encodes
	}
}

// answer makes an endpoint of a function whose result is sent as JSON.
func answer[T any](compute func(*http.Request) (T, error)) endpoint {
	return func(w http.ResponseWriter, r *http.Request) error {
		result, err := compute(r)
		if err != nil {
			return err
		}
		return writeJSON(w, http.StatusOK, result)
	}
}

func writeJSON[T any](w http.ResponseWriter, status int, value T) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(append(text, '\n')) // a client that has left needs no answer
	return nil
}

// readBody leaves the body in the request, to be read again.
func readBody(r *http.Request) ([]byte, error) {
	body, err := io.ReadAll(r.Body)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, refuse(http.StatusRequestEntityTooLarge, "the request is larger than the limit of %d MiB", maxBody>>20)
	} else if err != nil {
		return nil, badRequest(err)
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	return body, nil
}

// readJSON lays the request's body over the defaults in into. An empty body changes nothing.
func readJSON[T any](r *http.Request, into *T) error {
	body, err := readBody(r)
	if err != nil {
		return err
	}
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(into)
	switch mistyped, isMistyped := errors.AsType[*json.UnmarshalTypeError](err); {
	case errors.Is(err, io.EOF):
	case isMistyped && mistyped.Field != "":
		// The path holds the Go names of embedded structs.
		key := strings.NewReplacer("Settings.", "", "Space.", "", "addressed.", "").Replace(mistyped.Field)
		message := fmt.Sprintf("%s must be %s, not the %.40s", key, kindOf(mistyped.Type), mistyped.Value)
		return &Error{Status: http.StatusBadRequest, Message: message, Problems: []search.Problem{{Key: key, Message: message}}}
	case isMistyped:
		return refuse(http.StatusBadRequest, "the body must be a JSON object")
	case err != nil:
		return refuse(http.StatusBadRequest, "the body is not the JSON that this route takes: %.200s", strings.TrimPrefix(err.Error(), "json: "))
	case len(bytes.TrimSpace(body[decoder.InputOffset():])) > 0:
		return refuse(http.StatusBadRequest, "the body must be one JSON object, with nothing after it")
	}
	return nil
}

func kindOf(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Int, reflect.Int64:
		return "a whole number"
	case reflect.Uint64:
		return "a whole number from 0 to 2^64 - 1"
	case reflect.Float64:
		return "a number"
	case reflect.Bool:
		return "true or false"
	case reflect.String:
		return "text"
	case reflect.Slice:
		return "a list"
	}
	return "an object"
}

func pathID(r *http.Request) (int64, error) {
	id, err := strconv.ParseInt(r.PathValue("id"), 10, 64)
	if err != nil {
		return 0, refuse(http.StatusBadRequest, "the id %.40q is not a whole number", r.PathValue("id"))
	}
	return id, nil
}

// queryInt reads an optional parameter, and checks that it lies from low to high.
func queryInt(r *http.Request, name string, absent, low, high int) (int, error) {
	text := r.URL.Query().Get(name)
	if text == "" {
		return absent, nil
	}
	value, err := strconv.Atoi(text)
	if err != nil || value < low || value > high {
		return 0, refuse(http.StatusBadRequest, "%s must be a whole number from %d to %d", name, low, high)
	}
	return value, nil
}
