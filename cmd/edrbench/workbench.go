package main

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"edrbench/internal/bench"
	"edrbench/internal/config"
)

// workbench is a compiled bench with the log of the command that uses it.
type workbench struct {
	*bench.Bench
	log    *zap.Logger
	stderr *progressLine
}

func loadWorkbench(cmd *cobra.Command) (*workbench, error) {
	settings, err := loadConfig(cmd)
	if err != nil {
		return nil, err
	}
	compiled, err := bench.Compile(settings)
	if err != nil {
		return nil, err
	}
	stderr := newProgressLine(cmd.ErrOrStderr())
	log := newLogger(settings.Log, stderr)
	// Only check finds that file by itself: what sends on a bus must be told to.
	if _, err := os.Stat(config.BenchFileName); err == nil && settings.Source.Shipped {
		log.Warn(fmt.Sprintf("this is the reference bench; to use the %[1]s in this folder, add --config %[1]s", config.BenchFileName))
	}
	return &workbench{Bench: compiled, log: log, stderr: stderr}, nil
}

// open picks the bus, and says which it took and why.
func (w *workbench) open(cmd *cobra.Command, use bench.Use) (*bench.Opened, error) {
	use.Log = w.log
	opened, err := w.Open(use)
	if err != nil {
		return nil, err
	}
	message, level := "using "+opened.Choice, zap.InfoLevel
	if len(opened.Why) > 0 {
		message += ", because " + strings.Join(opened.Why, ", and ")
	}
	if opened.Bench.Simulated {
		message, level = message+"; results say nothing about a real ECU", zap.WarnLevel
	} else if cmd.Flags().Changed("fault") {
		w.log.Warn("--fault has no effect on the ECU of an interface; give it to `edrbench sim`")
	}
	w.log.Log(level, message)
	return opened, nil
}

func newLogger(settings config.Log, out io.Writer) *zap.Logger {
	encoding := zap.NewProductionEncoderConfig()
	encoding.EncodeTime, encoding.EncodeDuration = zapcore.RFC3339TimeEncoder, zapcore.StringDurationEncoder
	encoder := zapcore.NewJSONEncoder(encoding)
	if settings.Format == "text" {
		encoding.EncodeLevel, encoding.ConsoleSeparator = zapcore.CapitalLevelEncoder, " "
		encoder = zapcore.NewConsoleEncoder(encoding)
	}
	// The settings have been validated.
	level, _ := zapcore.ParseLevel(settings.Level)
	return zap.New(zapcore.NewCore(encoder, zapcore.AddSync(out), level))
}

func rigFault(format string, arguments ...any) error {
	return &exitError{status: exitRigFault, err: fmt.Errorf(format, arguments...)}
}
