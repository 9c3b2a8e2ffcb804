package strictyaml

import (
	"fmt"
	"math"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/go-viper/mapstructure/v2"
)

// NumberOrName is a value for which YAML's quotes matter: a number that stood in quotes keeps them.
type NumberOrName string

func quotedIfNumber(text string) string {
	_, notFloat := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if _, notWhole := strconv.ParseInt(strings.TrimSpace(text), 0, 64); notFloat != nil && notWhole != nil {
		return text
	}
	return `"` + text + `"`
}

// Configure makes a mapstructure decoder follow json tags and read text by this package's rules.
func Configure(config *mapstructure.DecoderConfig) {
	config.TagName, config.Squash, config.WeaklyTypedInput = "json", true, false
	config.DecodeHook = func(_, to reflect.Type, data any) (any, error) {
		text, isText := data.(string)
		switch {
		case !isText || to.Kind() == reflect.Pointer:
			return data, nil
		case to.Kind() == reflect.Slice:
			return strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ' ' }), nil
		}
		return scalar(text, to)
	}
}

func assign[T any](tree Tree, target *T) error {
	config := mapstructure.DecoderConfig{Result: target}
	Configure(&config)
	decoder, err := mapstructure.NewDecoder(&config)
	if err != nil {
		return err
	}
	return decoder.Decode(tree)
}

var thousands = regexp.MustCompile(`^[-+]?[1-9]\d{0,2},\d{3}(\D|$)`)

// scalar reads text as a value of type t.
func scalar(text string, t reflect.Type) (any, error) {
	value := reflect.New(t).Elem()
	if t == reflect.TypeFor[string]() || t == reflect.TypeFor[NumberOrName]() {
		return text, nil
	}
	// A string type of its own is a choice among words.
	if t.Kind() == reflect.String {
		return strings.ToLower(strings.TrimSpace(text)), nil
	}
	if thousands.MatchString(text) {
		return nil, fmt.Errorf("%q is ambiguous: write a decimal point, and no thousands separator", text)
	}
	number := strings.NewReplacer(",", ".", "−", "-").Replace(strings.ToLower(strings.TrimSpace(text)))
	switch {
	case t == reflect.TypeFor[time.Duration]():
		duration, err := time.ParseDuration(strings.Join(strings.Fields(number), ""))
		if err != nil {
			return nil, fmt.Errorf("%q is not a time with its unit, such as 500ms, 2s or 48h", text)
		}
		return duration, nil
	case t.Kind() == reflect.Bool:
		return boolean(number)
	case value.CanFloat():
		float, err := strconv.ParseFloat(number, 64)
		if err != nil || math.IsNaN(float) || math.IsInf(float, 0) {
			return nil, fmt.Errorf("%q is not a number", text)
		}
		return float, nil
	case value.CanInt():
		digits, base := radix(number)
		whole, err := strconv.ParseInt(digits, base, t.Bits())
		if err != nil {
			return nil, fmt.Errorf("%q is not a whole number of up to %d bits (hex starts with 0x)", text, t.Bits())
		}
		return whole, nil
	case value.CanUint():
		digits, base := radix(number)
		whole, err := strconv.ParseUint(digits, base, t.Bits())
		if err != nil {
			return nil, fmt.Errorf("%q is not a whole number from 0 to %d (hex starts with 0x)",
				text, uint64(math.MaxUint64)>>(64-t.Bits()))
		}
		return whole, nil
	}
	return nil, fmt.Errorf("%q cannot be given as one value", text)
}

// radix differs from strconv's base 0 in that a leading zero does not mean octal.
func radix(number string) (digits string, base int) {
	if digits, isHex := strings.CutPrefix(number, "0x"); isHex {
		return digits, 16
	}
	return number, 10
}

func boolean(word string) (bool, error) {
	switch word {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	}
	return false, fmt.Errorf("%q is neither true nor false", word)
}
