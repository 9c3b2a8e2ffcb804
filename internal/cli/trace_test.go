package cli

import "testing"

func TestTrace(t *testing.T) {
	expectOutput(t, newTraceCommand, folderInUse(t), map[string]string{
		"2":              storedTrace,
		"2 --format asc": "base hex",
		"1":              "error: no trace is kept",
		"3":              "error: not found",
		"two":            "error: is not a trial's id",
		"2 --format blf": "error: unknown format",
	})
}
