package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"edrbench/internal/app"
	"edrbench/internal/store"
	"edrbench/internal/trial"
	"edrbench/internal/web"
)

// Client calls the daemon at the configured address.
func Client(settings *app.Config) (*web.Client, error) {
	return web.NewClient(cmp.Or(settings.Listen, DefaultAddress), Token())
}

// AddFailures writes to the data folder, or to the daemon that holds it. With byAddress, it goes to
// the daemon at the configured address, whichever folder that holds.
func AddFailures(ctx context.Context, settings *app.Config, points []trial.Point, byAddress bool) ([]store.Addition, error) {
	if !byAddress {
		st, err := store.Open(settings.Data)
		if err == nil {
			additions, err := st.AddFailures(points, settings.Search.Space)
			return additions, errors.Join(err, st.Close())
		} else if !errors.Is(err, store.ErrLocked) {
			return nil, err
		}
	}
	client, err := Client(settings)
	if err != nil {
		return nil, err
	}
	if !byAddress {
		// Failures that reach another bench's daemon cannot be taken back.
		daemon, err := client.Daemon(ctx)
		if err == nil && !sameFolder(daemon.Data, settings.Data) {
			err = fmt.Errorf("the daemon that answers holds %s; give the right one's address with --listen", daemon.Data)
		}
		if err != nil {
			return nil, fmt.Errorf("another edrbench is using %s, but %w", settings.Data, err)
		}
	}
	return client.AddFailures(ctx, points)
}

func sameFolder(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}
