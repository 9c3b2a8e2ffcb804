//go:build peers

package dbc

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"flag"
	"io/fs"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"edrbench/internal/can"
)

var peerFolder = flag.String("dbc-folder", "testdata", "compare the DBC files in and below this folder with canmatrix")

type peerMessage struct {
	Name     string
	ID       uint32
	Extended bool
	Length   int
	// Selects is false where canmatrix cannot follow the multiplexing and decodes every signal.
	Selects bool
	Signals []struct {
		Name    string
		Encoded []peerValue
	}
	Decoded []struct {
		Payload string
		Values  map[string]string
	}
}

type peerValue struct{ Value, Payload string }

type tally struct {
	Files, Messages, Signals                         int
	PeerMessages, PeerSignals, UnusableOfPeerSignals int
	Encoded, Decoded                                 int
}

func TestAgreesWithCanmatrix(t *testing.T) {
	var counts tally
	err := fs.WalkDir(os.DirFS(*peerFolder), ".", func(path string, _ fs.DirEntry, err error) error {
		if strings.EqualFold(filepath.Ext(path), ".dbc") {
			t.Run(path, func(t *testing.T) { counts.compareFile(t, filepath.Join(*peerFolder, path)) })
		}
		return err
	})
	t.Logf("%+v", counts)
	if err != nil || counts.Encoded == 0 || counts.Decoded == 0 {
		t.Fatal("nothing was compared:", err)
	}
}

func askPeer(t *testing.T, path string) []peerMessage {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), "/usr/bin/python3", "testdata/canmatrix_peer.py", path)
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("canmatrix: %v\n%s", err, &stderr)
	}
	var messages []peerMessage
	if err := json.Unmarshal(output, &messages); err != nil {
		t.Fatal(err)
	}
	return messages
}

func (c *tally) compareFile(t *testing.T, path string) {
	database, err := Load(path, "")
	if err != nil {
		t.Fatal(err)
	}
	theirs := askPeer(t, path)
	c.Files++
	c.Messages += len(database.Messages)
	c.PeerMessages += len(theirs)
	for _, m := range database.Messages {
		c.Signals += len(m.Signals)
	}
	if len(theirs) != len(database.Messages) {
		t.Logf("canmatrix loads %d of %d messages", len(theirs), len(database.Messages))
	}
	for _, peer := range theirs {
		id := can.ID{Value: peer.ID, Extended: peer.Extended}
		i := slices.IndexFunc(database.Messages, func(m *Message) bool {
			// canmatrix cuts an id that is too long to 29 bits.
			return m.Name == peer.Name && (m.ID == id || m.ID.Validate() != nil)
		})
		if i < 0 {
			t.Errorf("only canmatrix has message %s with id %v", peer.Name, id)
			continue
		}
		// It gives the signals of a message that it drops to the message before.
		if own := len(database.Messages[i].Signals); len(peer.Signals) > own && dropsNext(database.Messages[i+1:], theirs) {
			t.Logf("%s: canmatrix adds %d signals of the next messages", peer.Name, len(peer.Signals)-own)
			peer.Signals = peer.Signals[:own]
		}
		c.compareMessage(t, database.Messages[i], peer)
	}
}

func dropsNext(following []*Message, theirs []peerMessage) bool {
	return len(following) > 0 && !slices.ContainsFunc(theirs, func(peer peerMessage) bool { return peer.Name == following[0].Name })
}

func (c *tally) compareMessage(t *testing.T, m *Message, peer peerMessage) {
	if m.Length != peer.Length || len(m.Signals) != len(peer.Signals) {
		t.Errorf("%s: %d bytes and %d signals, canmatrix has %d and %d", m.Name, m.Length, len(m.Signals), peer.Length, len(peer.Signals))
		return
	}
	c.PeerSignals += len(peer.Signals)
	for i, s := range m.Signals {
		if s.Name != peer.Signals[i].Name {
			t.Errorf("%s: signal %s, canmatrix has %s", m.Name, s.Name, peer.Signals[i].Name)
		}
		if err := m.Check(s); err != nil {
			t.Log(err)
			c.UnusableOfPeerSignals++
			continue
		}
		if len(peer.Signals[i].Encoded) == 0 {
			t.Logf("%s.%s: canmatrix finds no value to encode", m.Name, s.Name)
		}
		for _, sample := range peer.Signals[i].Encoded {
			c.Encoded++
			compareEncoding(t, m, s, sample)
		}
		for _, sample := range peer.Decoded {
			text, present := sample.Values[s.Name]
			if frame := frameOf(t, m, sample.Payload); peer.Selects && m.Carries(&frame, s) != present {
				t.Errorf("%s.%s in %s: canmatrix says present=%v", m.Name, s.Name, sample.Payload, present)
			} else if present {
				c.Decoded++
				compareDecoding(t, s, &frame, text)
			}
		}
	}
}

func frameOf(t *testing.T, m *Message, payload string) can.Frame {
	data, err := hex.DecodeString(payload)
	if err != nil {
		t.Fatal(err)
	}
	frame := can.Frame{ID: m.ID}
	frame.SetPayload(data)
	return frame
}

func compareEncoding(t *testing.T, m *Message, s *Signal, sample peerValue) {
	want := frameOf(t, m, sample.Payload).Data
	var exact, near can.Frame
	raw, err := s.ParseRaw(sample.Value)
	if s.Put(&exact, raw); err != nil || exact.Data != want {
		t.Errorf("%s.%s = %s: got %x (%v), canmatrix has %s", m.Name, s.Name, sample.Value, exact.Data[:m.Length], err, sample.Payload)
	}
	if s.Float || s.Length > 48 {
		return
	}
	// A value that is a little off the step must round to the same bits.
	value := s.Physical(raw) + s.Scale*0.8*(rand.New(rand.NewPCG(raw, 1)).Float64()-0.5)
	if err := s.Encode(&near, value); err != nil || near.Data != want {
		t.Errorf("%s.%s = %v: got %x (%v), canmatrix has %s", m.Name, s.Name, value, near.Data[:m.Length], err, sample.Payload)
	}
}

func compareDecoding(t *testing.T, s *Signal, frame *can.Frame, text string) {
	want, err := strconv.ParseFloat(text, 64)
	got := s.Decode(frame)
	// canmatrix computes in decimal, so the last binary digits may differ.
	same := got == want || math.IsNaN(got) && math.IsNaN(want) || math.Abs(got-want) <= 1e-15*(math.Abs(want)+math.Abs(s.Offset))
	if err != nil || !same {
		t.Errorf("%s in %x: got %v, canmatrix has %s", s.Name, frame.Payload(), got, text)
	}
}
