package store

import (
	"bytes"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// hidden stands in a setting's value for what may be a password or a key.
const hidden = "(hidden)"

// sealRounds makes it slow to guess a secret from its seal.
const sealRounds = 100_000

// Hidden reports whether a part of the value was left out, so that it cannot be used again.
func (s Setting) Hidden() bool { return strings.Contains(s.Value, hidden) }

// Sealed is the provenance as it may be stored: without secrets, and with a seal to notice other ones.
func (p Provenance) Sealed() Provenance {
	p.hideSecrets()
	if p.Secrets != "" {
		p.Seal = seal(p.Secrets, rand.Text())
	}
	return p
}

// SameSecrets reports whether a stored provenance was made with the secrets of a sealed one.
func (p Provenance) SameSecrets(sealed Provenance) bool {
	if salt, _, found := strings.Cut(p.StoredSeal, ":"); found {
		return p.StoredSeal == seal(sealed.Secrets, salt)
	}
	return p.Secrets == sealed.Secrets
}

func seal(secrets, salt string) string {
	// Key fails only for a length that is out of range.
	key, _ := pbkdf2.Key(sha256.New, secrets, []byte(salt), sealRounds, sha256.Size)
	return fmt.Sprintf("%s:%x", salt, key)
}

func (p *Provenance) hideSecrets() {
	p.Settings, p.Adjustable = slices.Clone(p.Settings), slices.Clone(p.Adjustable)
	for i, setting := range p.Settings {
		p.Settings[i].Value = setting.public()
		if p.Settings[i].Hidden() {
			p.Secrets += setting.Value
		}
	}
	for i, setting := range p.Adjustable {
		p.Adjustable[i].Value = setting.public()
	}
}

// jsonText matches a JSON string that is not empty, and jsonArguments the strings that follow a list's first.
const (
	jsonText      = `"(?:[^"\\]|\\.)+"`
	jsonArguments = `(?:,(?:""|` + jsonText + `))+`
)

// These match what may be secret in a setting, whose value is compact JSON.
var (
	commandArguments = regexp.MustCompile(`((?:^|"command":)\[` + jsonText + `)` + jsonArguments)
	stepBytes        = regexp.MustCompile(`("(?:request|data|arguments)":)` + jsonText)
)

// public is the value without the arguments of commands and steps.
func (s Setting) public() string {
	isSteps := strings.HasPrefix(s.Key, "steps.") || s.Key == "readout.before" || s.Key == "readout.each"
	if s.Value == "" || !strings.HasSuffix(s.Key, "command") && !isSteps {
		return s.Value
	}
	var compact bytes.Buffer
	if json.Compact(&compact, []byte(s.Value)) != nil {
		return hidden
	}
	return stepBytes.ReplaceAllString(commandArguments.ReplaceAllString(compact.String(), `$1,"`+hidden+`"`), `$1"`+hidden+`"`)
}

// planColumn reads a plan so that it can be shown. A file that no writer has opened since an older version still holds secrets.
type planColumn struct{ plan *Plan }

// Scan implements sql.Scanner.
func (c planColumn) Scan(source any) error {
	err := asJSON(c.plan).Scan(source)
	p := &c.plan.Provenance
	p.hideSecrets()
	p.StoredSeal, p.Seal = p.Seal, ""
	return err
}

// sealOldPlans takes the secrets that older versions stored out of the file.
func (w *writer) sealOldPlans() error {
	type storedPlan struct {
		table      string
		row        int64
		provenance Provenance
	}
	plans, err := collect(&tx{writer: w}, func(p *storedPlan) []any { return []any{&p.table, &p.row, asJSON(&p.provenance)} },
		`SELECT name, row, plan -> 'provenance' FROM (SELECT 'campaigns' AS name, id AS row, plan FROM campaigns
			UNION ALL SELECT 'finished_plan', only, plan FROM finished_plan) WHERE plan ->> '$.provenance.seal' IS NULL`)
	plans = slices.DeleteFunc(plans, func(p storedPlan) bool {
		return !slices.ContainsFunc(slices.Concat(p.provenance.Settings, p.provenance.Adjustable), Setting.exposed)
	})
	if err != nil || len(plans) == 0 {
		return err
	}
	// VACUUM drops the stale copies in free space. It comes first, so that a kill cannot leave it undone.
	if err := w.script(`PRAGMA secure_delete = ON; VACUUM`); err != nil {
		return errors.Join(err, w.script(`PRAGMA secure_delete = OFF`))
	}
	err = w.transact(func(t *tx) error {
		for _, p := range plans {
			sealed := p.provenance.Sealed()
			t.exec(`UPDATE `+p.table+` SET plan = json_set(plan, '$.provenance', json(?)) WHERE rowid = ?`, asJSON(&sealed), p.row)
		}
		return nil
	})
	return errors.Join(err, w.script(`PRAGMA secure_delete = OFF; PRAGMA wal_checkpoint(TRUNCATE)`))
}

// exposed reports whether the value holds something that should be hidden.
func (s Setting) exposed() bool { return !s.Hidden() && strings.Contains(s.public(), hidden) }
