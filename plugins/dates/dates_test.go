package dates

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

func TestADateHasOneReadingOrTwoOrNone(t *testing.T) {
	for text, want := range map[string]string{
		"2026-03-01":                       "2026-03-01|2026-03-01",
		"2026/3/1":                         "2026-03-01|2026-03-01",
		"2026年3月1日":                        "2026-03-01|2026-03-01",
		"04.03.2026":                       "2026-03-04|2026-03-04",
		"1 MAR 2026":                       "2026-03-01|2026-03-01",
		"Sunday, March 1, 2026 9:05 pm":    "2026-03-01T21:05:00|2026-03-01T21:05:00",
		"Sun, 01 Mar 2026 09:00:00 GMT":    "2026-03-01T09:00:00Z|2026-03-01T09:00:00Z",
		"2026-03-01 23:30:00 -0500":        "2026-03-02T04:30:00Z|2026-03-02T04:30:00Z",
		"2026-03-01 00:30:00.50 +0100 UTC": "2026-02-28T23:30:00.50Z|2026-02-28T23:30:00.50Z",
		"2026-03-01t09:00:00.000z":         "2026-03-01T09:00:00.000Z|2026-03-01T09:00:00.000Z",
		"01/02/2026":                       "2026-02-01|2026-01-02",
		"2/2/26":                           "2026-02-02|2026-02-02",
		"31/01/2026 09:00":                 "2026-01-31T09:00:00|",
		"1-31-2026":                        "|2026-01-31",
		"2026-02-30":                       "|",
		"2026-03-01 25:00":                 "|",
		"2026-03-01 09:00 CST":             "|",
		"1.2.10":                           "|",
		"2026.3.1":                         "|",
		"20260301":                         "|",
		"09:30:00":                         "|",
	} {
		if dayFirst, monthFirst := Read(text); dayFirst+"|"+monthFirst != want {
			t.Errorf("%q: got %s|%s, want %s", text, dayFirst, monthFirst, want)
		}
	}
}

func TestADateIsReadAsPeopleAndProgramsWriteIt(t *testing.T) {
	for want, texts := range map[string][]string{
		"2026-09-01":           {"September 1st, 2026", "the 1st of Sept. 2026", "Tue., Sep. 1, 2026", "1 Sep 26", "01/Sep/2026", "2026-Sep-01", "2026. 9. 1.", "2026년 9월 1일"},
		"2026-09-01T21:05:00":  {"Sep 1, 2026 at 9:05 p.m.", "Tue Sep  1 21:05:00 2026"},
		"2026-09-01T19:05:00Z": {"Tue Sep 1 21:05:00 2026 +0200", "Tue Sep 1 19:05:00 UTC 2026", "2026-09-01T21:05+02:00[Europe/Paris]", "Tue Sep 01 2026 21:05:00 GMT+0200 (Central European Summer Time)"},
		"":                     {"2026-09-01 21:05 (Paris)", "2026-09-01 (planned)", "1st of many", "Tue Sep 1 21:05:00"},
	} {
		for _, text := range texts {
			if dayFirst, monthFirst := Read(text); dayFirst != want || monthFirst != want {
				t.Errorf("%q: got %q and %q, want %q", text, dayFirst, monthFirst, want)
			}
		}
	}
}

func TestTimesInAnyZoneSortAsTheirInstants(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	layouts := []string{time.RFC3339, time.RFC1123Z, "2006-01-02 15:04:05 -0700", "2.1.2006 3:04:05 PM -07:00"}
	random := func() (time.Time, string) {
		at := time.Unix(1_772_000_000+r.Int64N(400_000), 0).In(time.FixedZone("", (r.IntN(100)-48)*900))
		text, _ := Read(at.Format(layouts[r.IntN(len(layouts))]))
		return at, text
	}
	for range 1000 {
		a, aText := random()
		b, bText := random()
		if a.Compare(b) != strings.Compare(aText, bText) {
			t.Fatalf("%v gives %q, and %v gives %q", a, aText, b, bText)
		}
	}
}

func FuzzAReadingReadsAsItself(f *testing.F) {
	f.Add("Sun, 1 Mar 2026 9:05:07,25 pm UTC+01")
	f.Add("01/02/2026")
	f.Fuzz(func(t *testing.T, text string) {
		if once, _ := Read(text); once != "" {
			if twice, _ := Read(once); twice != once {
				t.Errorf("%q gives %q, and that gives %q", text, once, twice)
			}
		}
	})
}
