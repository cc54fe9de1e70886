package core

import (
	"fmt"
	"math"
	"strings"
	"unicode"
	"unicode/utf8"

	"searchd/internal/limits"
)

// invalid makes an error whose message starts with a JSON path.
func invalid(path, format string, args ...any) error {
	return &Error{Code: ErrInvalid, Message: path + ": " + fmt.Sprintf(format, args...)}
}

// within puts the outer part of a path before an error's, so that no path is
// built for what is valid.
func within(outer string, err error) error {
	e, ok := err.(*Error)
	if !ok {
		return err
	}
	placed := *e
	placed.Message = outer + e.Message
	return &placed
}

func checkCount(path string, n, limit int) error {
	if n > limit {
		return invalid(path, "has %d items, over the limit of %d: send fewer", n, limit)
	}
	return nil
}

func checkText(path, text string, limit int) error {
	switch {
	case len(text) > limit:
		return invalid(path, "has %d bytes, over the limit of %d: shorten it", len(text), limit)
	case !utf8.ValidString(text):
		return invalid(path, "is not valid UTF-8: convert it")
	}
	return nil
}

func checkName(path, name string, limit int) error {
	if err := checkText(path, name, limit); err != nil {
		return err
	}
	if strings.ContainsFunc(name, unicode.IsControl) {
		return invalid(path, "holds a control character: remove it")
	}
	return nil
}

func checkRequiredName(path, name string, limit int) error {
	if name == "" {
		return invalid(path, "is required, and must have 1 to %d bytes", limit)
	}
	return checkName(path, name, limit)
}

func checkOptionalName(path string, name *string, limit int) error {
	if name == nil {
		return nil
	}
	return checkName(path, *name, limit)
}

func validScopeName(name string) bool {
	for i, c := range []byte(name) {
		if (c < 'a' || c > 'z') && (c < '0' || c > '9') && (i == 0 || c != '_' && c != '-') {
			return false
		}
	}
	return name != "" && len(name) <= limits.ScopeName
}

func checkHash(path, hash string) error {
	if len(hash) != 64 || strings.Trim(hash, "0123456789abcdef") != "" {
		return invalid(path, "must be 64 lower-case hex digits")
	}
	return nil
}

// checkSpace accepts nil.
func checkSpace(path string, space *Space) error {
	if space == nil {
		return nil
	}
	if space.Dimensions < 1 || space.Dimensions > limits.Dimensions {
		return invalid(path+".dimensions", "is %d; it must be 1 to %d", space.Dimensions, limits.Dimensions)
	}
	if err := checkRequiredName(path+".model", space.Model, limits.Model); err != nil {
		return err
	}
	return checkOptionalName(path+".version", space.Version, limits.Model)
}

func checkVector(path string, vector Vector, dimensions int) error {
	if len(vector) != dimensions {
		return invalid(path, "has %d elements, but the space has %d dimensions", len(vector), dimensions)
	}
	const exponent = 0x7f800000 // All set in an infinity or a NaN.
	for i, x := range vector {
		if math.Float32bits(x)&exponent == exponent {
			return invalid(fmt.Sprintf("%s[%d]", path, i), "is not a finite number")
		}
	}
	return nil
}

// cleanFields checks fields, and returns a copy without nil values and with
// every integer an int64.
func cleanFields(path string, fields Fields) (Fields, error) {
	var clean Fields
	for key, value := range fields {
		if checkRequiredName("", key, limits.FieldKey) != nil || key[0] == '$' {
			return nil, invalid(path, `the key %.80q must have 1 to %d bytes of UTF-8, hold no control character, and not start with "$"`, key, limits.FieldKey)
		}
		if value == nil {
			continue
		}
		value, err := cleanValue(value)
		if err != nil {
			return nil, within(path+"."+key, err)
		}
		if clean == nil {
			clean = make(Fields, len(fields))
		}
		clean[key] = value
	}
	return clean, checkCount(path, len(clean), limits.Fields)
}

func cleanValue(value any) (any, error) {
	items, ok := value.([]any)
	if !ok {
		return cleanScalar(value)
	}
	if err := checkCount("", len(items), limits.FieldItems); err != nil {
		return nil, err
	}
	clean := make([]any, len(items))
	for i, item := range items {
		var err error
		if clean[i], err = cleanScalar(item); err != nil {
			return nil, within(fmt.Sprintf("[%d]", i), err)
		}
	}
	return clean, nil
}

func cleanScalar(value any) (any, error) {
	switch v := value.(type) {
	case string:
		return value, checkText("", v, limits.FieldString)
	case int:
		return int64(v), nil
	case int64, bool:
		return value, nil
	case float64:
		if math.IsNaN(v) || math.IsInf(v, 0) {
			return nil, invalid("", "is not a finite number")
		}
		return value, nil
	}
	return nil, invalid("", "must be a string, a 64-bit integer, a float, a boolean, or one flat array of those")
}
