package web

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"edrbench/internal/campaign"
	"edrbench/internal/store"
	"edrbench/internal/trial"
)

const clientTimeout = time.Minute

// Client calls a daemon's API.
type Client struct {
	address, token string
	http           *http.Client
}

// NewClient returns a client of the daemon that listens on an address, given as for --listen.
func NewClient(address, token string) (*Client, error) {
	host, port, err := net.SplitHostPort(strings.TrimSuffix(strings.TrimPrefix(address, "http://"), "/"))
	if err != nil {
		return nil, fmt.Errorf("the daemon's address must be HOST:PORT, not %q", address)
	}
	if ip, err := netip.ParseAddr(host); host == "" || err == nil && ip.IsUnspecified() {
		host = "127.0.0.1"
	}
	// A transport of its own uses no proxy, which would get to see the token.
	transport := &http.Transport{DisableKeepAlives: true}
	return &Client{net.JoinHostPort(host, port), token, &http.Client{Timeout: clientTimeout, Transport: transport}}, nil
}

// Daemon describes the daemon.
func (c *Client) Daemon(ctx context.Context) (Daemon, error) {
	return call[Daemon](ctx, c, http.MethodGet, "/daemon", nil)
}

// Status returns what the daemon is doing.
func (c *Client) Status(ctx context.Context) (campaign.Status, error) {
	return call[campaign.Status](ctx, c, http.MethodGet, "/status", nil)
}

// Pause holds the campaign once the trial in progress has its verdict.
func (c *Client) Pause(ctx context.Context) (campaign.Status, error) {
	return call[campaign.Status](ctx, c, http.MethodPost, "/pause", nil)
}

// Resume lets a paused campaign go on.
func (c *Client) Resume(ctx context.Context) (campaign.Status, error) {
	return call[campaign.Status](ctx, c, http.MethodPost, "/resume", nil)
}

// AddFailures is Controller.AddFailures from afar.
func (c *Client) AddFailures(ctx context.Context, points []trial.Point) ([]store.Addition, error) {
	body, err := json.Marshal(pointList{points})
	if err != nil {
		return nil, err
	}
	result, err := call[additions](ctx, c, http.MethodPost, "/failures", body)
	if refused, ok := errors.AsType[*Error](err); ok && refused.Points != nil {
		return nil, &store.BadPointsError{Points: refused.Points}
	}
	return result.Additions, err
}

func call[T any](ctx context.Context, c *Client, method, path string, body []byte) (result T, err error) {
	request, err := http.NewRequestWithContext(ctx, method, "http://"+c.address+Prefix+path, bytes.NewReader(body))
	if err != nil {
		return result, err
	}
	if c.token != "" && method != http.MethodGet {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	response, err := c.http.Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return result, fmt.Errorf("no daemon answers on %s (%w); start `edrbench serve`, or give its address with --listen", c.address, failed.Err)
	} else if err != nil {
		return result, err
	}
	defer response.Body.Close()
	decoder, refusal := json.NewDecoder(response.Body), &Error{Status: response.StatusCode}
	if response.StatusCode == http.StatusOK && decoder.Decode(&result) == nil {
		return result, nil
	}
	if decoder.Decode(refusal) == nil && refusal.Message != "" {
		return result, refusal
	}
	return result, fmt.Errorf("what answers on %s is not edrbench (HTTP %s)", c.address, response.Status)
}
