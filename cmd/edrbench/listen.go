package main

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"go.uber.org/zap"

	"edrbench/internal/web"
)

// listen serves HTTP in the background until stop is called.
func (d *daemon) listen(address string) (stop func(), err error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("--listen: %w", err)
	}
	server := &http.Server{Handler: web.NewHandler(d.controller, d.metrics.Handler()), ReadHeaderTimeout: 10 * time.Second}
	done := make(chan struct{})
	go func() {
		defer close(done)
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			d.log.Error("the HTTP server stopped", zap.Error(err))
		}
	}()
	d.log.Info("listening on http://" + listener.Addr().String())
	return func() {
		server.Close()
		<-done
	}, nil
}
