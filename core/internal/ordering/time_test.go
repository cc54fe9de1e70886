package ordering

import (
	"testing"
	"time"
)

func TestATimeOfAnyPrecisionAndOffsetNamesItsInstant(t *testing.T) {
	for value, want := range map[any]string{
		"2026":                        "2026-01-01T00:00:00Z",
		"2026-03":                     "2026-03-01T00:00:00Z",
		"2026-03-04":                  "2026-03-04T00:00:00Z",
		"2026-03-04T05":               "2026-03-04T05:00:00Z",
		"2026-03-04 05:06":            "2026-03-04T05:06:00Z",
		"2026-03-04t05:06:07z":        "2026-03-04T05:06:07Z",
		"2026-03-04T05:06:07.25-01":   "2026-03-04T06:06:07.25Z",
		"2026-03-04T05:06+05:30":      "2026-03-03T23:36:00Z",
		"2026-03-04 05:06:07 -0800":   "2026-03-04T13:06:07Z",
		"0001-01-01T00:00:00,5+00:00": "0001-01-01T00:00:00.5Z",
		int64(86400):                  "1970-01-02T00:00:00Z",
		-0.5:                          "1969-12-31T23:59:59.5Z",
	} {
		if got, ok := Instant(value); !ok || got.UTC().Format(time.RFC3339Nano) != want {
			t.Errorf("%v: got %v, %v, want %s", value, got, ok, want)
		}
	}
	for _, value := range []any{nil, true, "", "soon", "26", "2026-", "2026-13", "2026-02-30", "2026-03-04T", "2026-03-04x05:06", "2026-03-04T05:06+1", "04/03/2026"} {
		if got, ok := Instant(value); ok {
			t.Errorf("%v: got %v, want none", value, got)
		}
	}
}

func FuzzInstantAgreesWithRFC3339(f *testing.F) {
	f.Add("2026-03-04T05:06:07.25-01:00")
	f.Fuzz(func(t *testing.T, text string) {
		got, ok := Instant(text)
		if want, err := time.Parse(time.RFC3339Nano, text); err == nil && want.Format(time.RFC3339Nano) == text && (!ok || !got.Equal(want)) {
			t.Errorf("%q: got %v, %v, want %v", text, got, ok, want)
		}
	})
}
