package canlog

import (
	"errors"
	"io"
)

// ScanAhead is Scan with the reading done on another core, ahead of visit. An error of visit names no place.
func ScanAhead(r io.Reader, visit func(*Entry) error) error {
	const batches, batchSize = 8, 4096
	free, filled, stop := make(chan []Entry, batches), make(chan []Entry, batches), make(chan struct{})
	for range batches - 1 {
		free <- nil
	}
	var readErr, visitErr error
	go func() {
		defer close(filled)
		var batch []Entry
		readErr = Scan(r, func(e *Entry) error {
			if batch = append(batch, *e); len(batch) < batchSize {
				return nil
			}
			filled <- batch
			select {
			case batch = <-free:
				return nil
			case <-stop:
				return errors.New("stopped")
			}
		})
		filled <- batch
	}()
	for batch := range filled {
		for i := 0; i < len(batch) && visitErr == nil; i++ {
			if visitErr = visit(&batch[i]); visitErr != nil {
				close(stop)
			}
		}
		if visitErr == nil {
			free <- batch[:0]
		}
	}
	if visitErr != nil {
		return visitErr
	}
	return readErr
}
