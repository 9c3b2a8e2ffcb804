package web

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"edrbench/internal/config"
)

const consolePolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

// Guard decides who may use the console and the API.
type Guard struct {
	// Exposed is set if the server listens on more than loopback.
	Exposed bool
	// Names are the host names of this machine that a request may use, besides localhost.
	Names []string
	// Token, unless it is empty, must come with every change.
	Token string
}

// Access says what a change needs.
type Access string

// Changes are free, need the token, or are refused because the server is exposed and has no token.
const (
	AccessOpen     Access = "open"
	AccessToken    Access = "token"
	AccessReadOnly Access = "read_only"
)

// Access says what a change needs under this guard.
func (g Guard) Access() Access {
	switch {
	case g.Token != "":
		return AccessToken
	case g.Exposed:
		return AccessReadOnly
	}
	return AccessOpen
}

func (g Guard) protect(next http.Handler) http.Handler {
	origins := http.NewCrossOriginProtection()
	return endpoint(func(w http.ResponseWriter, r *http.Request) error {
		header := w.Header()
		header.Set("Content-Security-Policy", consolePolicy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Cache-Control", "no-cache")
		if !g.knowsHost(r.Host) {
			return refuse(http.StatusForbidden, "the host %.100q is not this machine; use its IP address, or the name given to --listen", r.Host)
		}
		if r.Method != http.MethodGet && r.Method != http.MethodHead {
			if origins.Check(r) != nil {
				return refuse(http.StatusForbidden, "a page from another origin may not change anything")
			}
			// A check changes nothing, so it needs no token. It is a POST only because it has a body.
			if r.URL.Path != Prefix+"/campaigns/check" {
				if err := g.authorize(w, r); err != nil {
					return err
				}
			}
		}
		r.Body = http.MaxBytesReader(w, r.Body, maxBody)
		next.ServeHTTP(w, r)
		return nil
	})
}

// knowsHost prevents DNS rebinding, in which another site's name is made to resolve to this machine. An IP address
// cannot be rebound.
func (g Guard) knowsHost(hostPort string) bool {
	host := strings.TrimSuffix((&url.URL{Host: hostPort}).Hostname(), ".")
	if address, err := netip.ParseAddr(host); err == nil {
		return g.Exposed || address.IsLoopback()
	}
	same := func(name string) bool { return name != "" && strings.EqualFold(name, host) }
	return same("localhost") || slices.ContainsFunc(g.Names, same)
}

func (g Guard) authorize(w http.ResponseWriter, r *http.Request) error {
	switch g.Access() {
	case AccessOpen:
		return nil
	case AccessReadOnly:
		return refuse(http.StatusForbidden,
			"changes are off, because the daemon listens beyond loopback and has no token; restart it with %s set", config.EnvToken)
	}
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	given, wanted := sha256.Sum256([]byte(token)), sha256.Sum256([]byte(g.Token))
	if strings.EqualFold(scheme, "Bearer") && subtle.ConstantTimeCompare(given[:], wanted[:]) == 1 {
		return nil
	}
	w.Header().Set("WWW-Authenticate", "Bearer")
	if token == "" {
		return refuse(http.StatusUnauthorized, "a change needs the daemon's token (%s), as \"Authorization: Bearer TOKEN\"", config.EnvToken)
	}
	return refuse(http.StatusUnauthorized, "the token is not the daemon's %s", config.EnvToken)
}
