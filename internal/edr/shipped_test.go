package edr

import (
	"testing"

	"edrbench/configs"
)

func shipped[T any](t testing.TB, path string, parse func(string, []byte) (T, error)) T {
	t.Helper()
	data, err := configs.Shipped.ReadFile(path + ".yaml")
	if err != nil {
		t.Fatal(err)
	}
	parsed, err := parse(path, data)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}
