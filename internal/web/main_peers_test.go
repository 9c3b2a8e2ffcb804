//go:build peers

package web_test

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"edrbench/internal/cli"
)

// TestMain puts the test binary on the PATH as edrbench, so that a test can run a command that a page shows.
func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"edrbench": cli.Main}) }
