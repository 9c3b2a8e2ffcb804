package daemon

import (
	"context"
	"fmt"
	"time"

	"github.com/coreos/go-systemd/v22/daemon"
	"go.uber.org/zap"

	"edrbench/internal/campaign"
)

// statusInterval is the longest time between two messages.
const statusInterval = 5 * time.Second

// Loop is the campaign's loop, as far as a supervisor cares.
type Loop interface {
	Opened() <-chan struct{}
	Alive() bool
	Status() campaign.Status
}

// Notify reports readiness and then feeds the watchdog while the loop is alive, until the context
// ends. Outside systemd it does nothing.
func Notify(ctx context.Context, loop Loop, log *zap.Logger) {
	select {
	case <-ctx.Done():
		return
	case <-loop.Opened():
	}
	supervise(ctx, loop.Alive, func() string {
		status := loop.Status()
		return fmt.Sprintf("%s: %d trials, %d failures", status.State, status.Tested, status.Failures)
	}, log)
}

func supervise(ctx context.Context, alive func() bool, status func() string, log *zap.Logger) {
	send := func(message string) bool {
		sent, err := daemon.SdNotify(false, message)
		if err != nil {
			log.Warn("cannot notify systemd", zap.Error(err))
		}
		return sent || err != nil
	}
	if !send(daemon.SdNotifyReady) {
		return
	}
	defer send(daemon.SdNotifyStopping)
	interval := statusInterval
	if watchdog, _ := daemon.SdWatchdogEnabled(false); watchdog > 0 {
		interval = min(interval, watchdog/3)
	}
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for {
		message := "STATUS=" + status()
		if alive() {
			message += "\n" + daemon.SdNotifyWatchdog
		}
		send(message)
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}
