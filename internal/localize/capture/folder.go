package capture

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"time"

	"edrbench/internal/input"
	"edrbench/internal/input/userfile"
	"edrbench/internal/localize/symbols"
)

const (
	// ManifestName is the file that makes a folder a capture.
	ManifestName    = "manifest.json"
	format          = 1
	maxManifestSize = 4 << 20
)

type manifest struct {
	Format    int               `json:"format"`
	Period    float64           `json:"period_ms"`
	ByteOrder symbols.ByteOrder `json:"byte_order"`
	Regions   []symbols.Range   `json:"regions"`
	Symbols   string            `json:"symbols,omitempty"`
	// AddressExtension says which of an A2L file's address spaces the regions are in.
	AddressExtension *int     `json:"address_extension,omitempty"`
	Origin           Origin   `json:"origin,omitzero"`
	Notes            []string `json:"notes,omitempty"`
	Runs             []Run    `json:"runs"`
}

// Load reads and validates the set in a folder.
func Load(dir string) (*Set, error) {
	path := filepath.Join(dir, ManifestName)
	data, err := userfile.Read(path, maxManifestSize)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s is not a folder of captures: it has no %s", dir, ManifestName)
	} else if err != nil {
		return nil, err
	}
	set, err := load(dir, data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return set, nil
}

func load(dir string, data []byte) (*Set, error) {
	m, err := parseManifest(data)
	if err != nil {
		return nil, err
	}
	period := time.Duration(math.Round(min(max(m.Period, 0), 1e9) * float64(time.Millisecond)))
	set := &Set{Period: period, ByteOrder: m.ByteOrder, Regions: m.Regions, Origin: m.Origin, Notes: m.Notes, Runs: m.Runs}
	if err := set.validateOutline(); err != nil {
		return nil, err
	}
	var total int64
	for i := range set.Runs {
		size, err := sizeOf(dir, set.Runs[i].File)
		if err != nil {
			return nil, runError(i, &set.Runs[i], err)
		}
		total += size
		if total > MaxTotalSize {
			return nil, errTooLarge()
		}
	}
	for i := range set.Runs {
		if set.Runs[i].Dump, err = os.ReadFile(filepath.Join(dir, set.Runs[i].File)); err != nil {
			return nil, err
		}
	}
	if err := set.Validate(); err != nil || m.Symbols == "" {
		return set, err
	}
	set.Symbols, err = loadSymbols(dir, m, set.Runs[0].Dump[:set.FrameSize()])
	return set, input.Under("symbols", err)
}

// loadSymbols refuses symbols that cannot be of the memory in a frame.
func loadSymbols(dir string, m manifest, frame []byte) (*symbols.Table, error) {
	if _, err := sizeOf(dir, m.Symbols); err != nil {
		return nil, err
	}
	table, err := symbols.Load(filepath.Join(dir, m.Symbols), userfile.UTF8)
	if err != nil {
		return nil, err
	}
	if table, err = table.Match(m.Regions, m.AddressExtension, frame); err != nil {
		return nil, fmt.Errorf(`%w; without the key "symbols", variables are known by address`, err)
	}
	return table, nil
}

// sizeOf also refuses what is no plain file within the folder.
func sizeOf(dir, name string) (int64, error) {
	if !filepath.IsLocal(name) {
		return 0, fmt.Errorf("%.80q is not the name of a file within the folder", name)
	}
	info, err := os.Stat(filepath.Join(dir, name))
	if err != nil {
		return 0, err
	}
	if !info.Mode().IsRegular() {
		return 0, fmt.Errorf("%.80q is not a plain file", name)
	}
	return info.Size(), nil
}

func parseManifest(data []byte) (manifest, error) {
	text, err := userfile.UTF8.Text(data)
	if err != nil {
		return manifest{}, err
	}
	var m manifest
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(&m)
	line := func(offset int64) int { return 1 + bytes.Count(text[:min(offset, int64(len(text)))], []byte("\n")) }
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return m, fmt.Errorf("line %d: %w", line(syntax.Offset), err)
	}
	wrong, wrongType := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case m.Format > format:
		return m, fmt.Errorf("format %d is newer than this edrbench, which reads format %d", m.Format, format)
	case wrongType:
		return m, fmt.Errorf("line %d: %q cannot take this %s", line(wrong.Offset), wrong.Field, wrong.Value)
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		return m, errors.New("the file is empty or cut short")
	case err != nil:
		return m, err
	case decoder.More():
		return m, fmt.Errorf("line %d: there is more after the closing brace", line(decoder.InputOffset()))
	case m.Format != format:
		return m, fmt.Errorf("format must be %d", format)
	}
	return m, nil
}

// Save writes a valid set to a folder that holds no capture yet. The manifest is written last.
func (s *Set) Save(dir string) error {
	if err := s.Validate(); err != nil {
		return err
	}
	if _, err := os.Stat(filepath.Join(dir, ManifestName)); err == nil {
		return fmt.Errorf("%s already holds captures", dir)
	}
	m := manifest{
		Format: format, Period: float64(s.Period) / float64(time.Millisecond), ByteOrder: s.ByteOrder,
		Regions: s.Regions, Origin: s.Origin, Notes: s.Notes, Runs: slices.Clone(s.Runs),
	}
	files := map[string][]byte{}
	if s.Symbols != nil {
		kind, source := s.Symbols.Source()
		m.Symbols = "symbols." + string(kind)
		files[m.Symbols] = source
		if extension := s.Symbols.Extension(); extension != 0 {
			m.AddressExtension = &extension
		}
	}
	for i := range m.Runs {
		run := &m.Runs[i]
		if run.File == "" {
			run.File = fmt.Sprintf("%02d-%s.bin", i+1, run.Role)
		}
		if _, taken := files[run.File]; taken || run.File == ManifestName || !filepath.IsLocal(run.File) {
			return runError(i, run, errors.New("each run needs a file of its own within the folder"))
		}
		files[run.File] = run.Dump
	}
	for name, content := range files {
		if err := writeFile(filepath.Join(dir, name), content); err != nil {
			return err
		}
	}
	text, err := json.MarshalIndent(m, "", "  ")
	if err != nil {
		return err
	}
	return writeFile(filepath.Join(dir, ManifestName), append(text, '\n'))
}

func writeFile(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return os.WriteFile(path, content, 0o666)
}
