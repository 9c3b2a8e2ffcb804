package web

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"maps"
	"net/http"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"
)

const (
	keyHeader = "Idempotency-Key"
	// A change is sent again within moments or not at all, so few answers need to be kept.
	keptAnswers = 64
)

// answerLog makes a change safe to send twice. A request with the key, the route and the body of one that
// succeeded gets that one's answer, and changes nothing.
type answerLog struct {
	answers *lru.Cache[[sha256.Size]byte, *keptAnswer]
}

// keptAnswer is a ResponseWriter that keeps what it is given. Its lock makes a repeat wait for the first request.
type keptAnswer struct {
	mu     sync.Mutex
	header http.Header
	status int
	body   bytes.Buffer
}

func (a *keptAnswer) Header() http.Header            { return a.header }
func (a *keptAnswer) WriteHeader(status int)         { a.status = status }
func (a *keptAnswer) Write(part []byte) (int, error) { return a.body.Write(part) }

func newAnswerLog() *answerLog {
	answers, _ := lru.New[[sha256.Size]byte, *keptAnswer](keptAnswers) // it fails only for a size below 1
	return &answerLog{answers}
}

func (l *answerLog) once(next http.Handler) http.Handler {
	return endpoint(func(w http.ResponseWriter, r *http.Request) error {
		key := r.Header.Get(keyHeader)
		if key == "" || r.Method == http.MethodGet || r.Method == http.MethodHead {
			next.ServeHTTP(w, r)
			return nil
		}
		body, err := readBody(r)
		if err != nil {
			return err
		}
		answer := l.entry(sha256.Sum256(fmt.Appendf(nil, "%q %s %q %s", key, r.Method, r.URL.Path, body)))
		header, status, text := answer.get(next, r)
		maps.Copy(w.Header(), header)
		w.WriteHeader(status)
		_, _ = w.Write(text) // a client that has left needs no answer
		return nil
	})
}

func (l *answerLog) entry(request [sha256.Size]byte) *keptAnswer {
	fresh := &keptAnswer{}
	if earlier, found, _ := l.answers.PeekOrAdd(request, fresh); found {
		return earlier
	}
	return fresh
}

// get runs the request unless it has succeeded before. One that was refused may succeed now.
func (a *keptAnswer) get(next http.Handler, r *http.Request) (http.Header, int, []byte) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.status != http.StatusOK {
		a.header, a.status, a.body = http.Header{}, http.StatusOK, bytes.Buffer{}
		next.ServeHTTP(a, r)
	}
	return a.header, a.status, a.body.Bytes()
}
