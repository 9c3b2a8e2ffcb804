package userfile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestReadStopsAtTheLimit(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte("1234"), 0o600); err != nil {
		t.Fatal(err)
	}
	if data, err := Read(path, 4); err != nil || string(data) != "1234" {
		t.Errorf("at the limit: %q, %v", data, err)
	}
	if _, err := Read("/dev/zero", 1024); err == nil || !strings.Contains(err.Error(), "limit of 1.0 KiB") {
		t.Errorf("endless file: %v", err)
	}
}

func TestTextFollowsTheByteOrderMark(t *testing.T) {
	for _, data := range []string{"aµ", "\xef\xbb\xbfaµ", "\xff\xfea\x00\xb5\x00", "\xfe\xff\x00a\x00\xb5"} {
		if text, err := UTF8.Text([]byte(data)); err != nil || string(text) != "aµ" {
			t.Errorf("%q gave %q, %v", data, text, err)
		}
	}
}

func TestTextReadsANamedEncodingUnlessThereIsAMark(t *testing.T) {
	for _, c := range []struct {
		encoding   Encoding
		data, want string
	}{
		{"gbk", "\xbf\xaa", "开"}, {"Shift_JIS", "\x95\x5c", "表"}, {"latin1", "\xb2\x80", "²€"},
		{"utf-16le", "a\x00", "a"}, {"gbk", "\xef\xbb\xbfµ", "µ"}, {"", "\xb2", "\uFFFD"},
	} {
		if text, err := c.encoding.Text([]byte(c.data)); err != nil || string(text) != c.want {
			t.Errorf("%q in %s gave %q, %v", c.data, c.encoding, text, err)
		}
	}
	if _, err := Encoding("ansi").Text(nil); err == nil || !strings.Contains(err.Error(), "windows-1252") {
		t.Errorf("an unknown name: %v", err)
	}
}
