package socketcan

import (
	"errors"
	"fmt"
	"io"
	"net"

	"golang.org/x/sys/unix"
)

// ErrLocked means that another process holds the interface's lock.
var ErrLocked = errors.New("another edrbench is using the interface")

// Lock claims an interface name, which need not exist, until the lock is closed or the process dies.
func Lock(name string) (io.Closer, error) {
	// An abstract socket belongs to the network namespace, as the interface does, so it holds across
	// users and private /tmp and /run folders.
	address := "@edrbench/interface/" + name
	lock, err := net.ListenPacket("unixgram", address)
	switch {
	case errors.Is(err, unix.EADDRINUSE):
		return nil, fmt.Errorf("%s: %w; stop it first (`sudo ss -xap | grep edrbench/` names the process)", name, ErrLocked)
	case err != nil:
		return nil, fmt.Errorf("lock %s: %w", name, err)
	}
	return lock, nil
}
