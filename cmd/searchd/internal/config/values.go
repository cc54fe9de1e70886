package config

import (
	"errors"
	"fmt"
	"log/slog"
	"math"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"searchd/cmd/searchd/internal/wire"
)

// anyText accepts every text as it is.
func anyText(text string) (string, error) { return text, nil }

func parseListen(text string) (string, error) {
	_, port, err := net.SplitHostPort(text)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	if err != nil {
		return "", fmt.Errorf(`%s is not an address; write a host and a port up to 65535, such as "127.0.0.1:8080"`, wire.Quote(text))
	}
	return text, nil
}

func parseToken(text string) (string, error) {
	switch {
	case len(text) < wire.MinToken || len(text) > 4096:
		return "", fmt.Errorf("the token has %d bytes and needs %d to 4096; make one with `openssl rand -hex 32`", len(text), wire.MinToken)
	case strings.ContainsFunc(text, unicode.IsControl) || strings.TrimSpace(text) != text:
		return "", errors.New("the token has a control character, or a space at one end, which a header cannot carry; remove it")
	}
	return text, nil
}

func parseLevel(text string) (level slog.Level, err error) {
	if _, err := oneOf("debug", "info", "warn", "error")(strings.ToLower(text)); err != nil {
		return 0, err
	}
	err = level.UnmarshalText([]byte(text))
	return level, err
}

// matching accepts a text of a form. The refusal is worded to follow the text.
func matching(form *regexp.Regexp, refusal string) func(string) (string, error) {
	return func(text string) (string, error) {
		if !form.MatchString(text) {
			return "", fmt.Errorf("%s %s", wire.Quote(text), refusal)
		}
		return text, nil
	}
}

func oneOf(choices ...string) func(string) (string, error) {
	return func(text string) (string, error) {
		if !slices.Contains(choices, text) {
			return "", fmt.Errorf("%s is not known; use one of %s", wire.Quote(text), strings.Join(choices, ", "))
		}
		return text, nil
	}
}

// durationIn takes its bounds as a user would write them.
func durationIn(least, most string) func(string) (time.Duration, error) {
	return between(time.ParseDuration, least, most, `a duration with a unit, such as "30s" or "1h30m"`)
}

func between[T ~int64](parse func(string) (T, error), least, most, wanted string) func(string) (T, error) {
	return func(text string) (T, error) {
		v, err := parse(text)
		if err != nil {
			return 0, fmt.Errorf("%s is not %s", wire.Quote(text), wanted)
		}
		low, lowErr := parse(least)
		high, highErr := parse(most)
		if v < low || v > high {
			return 0, fmt.Errorf("%s is out of range; use %s to %s", wire.Quote(text), least, most)
		}
		return v, errors.Join(lowErr, highErr)
	}
}

var (
	sizeForm  = regexp.MustCompile(`^([0-9]+(?:\.[0-9]+)?) ?([a-z]+)$`)
	sizeUnits = map[string]float64{
		"b": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12,
		"kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30, "tib": 1 << 40,
	}
)

func parseSize(text string) (int64, error) {
	match := sizeForm.FindStringSubmatch(strings.ToLower(text))
	if match == nil || sizeUnits[match[2]] == 0 {
		return 0, strconv.ErrSyntax
	}
	n, err := strconv.ParseFloat(match[1], 64)
	return int64(min(math.Round(n*sizeUnits[match[2]]), 1<<62)), err
}

// formatDuration leaves out the zeros of "1h0m0s".
func formatDuration(d time.Duration) string {
	text := d.String()
	if d >= time.Minute && d%time.Minute == 0 {
		text = strings.TrimSuffix(text, "0s")
	}
	if d >= time.Hour && d%time.Hour == 0 {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}

// formatSize uses the largest unit that divides a size.
func formatSize(n int64) string {
	for _, unit := range []string{"TiB", "TB", "GiB", "GB", "MiB", "MB", "KiB", "KB"} {
		if size := int64(sizeUnits[strings.ToLower(unit)]); n > 0 && n%size == 0 {
			return fmt.Sprint(n/size, unit)
		}
	}
	return fmt.Sprint(n, "B")
}
