// Package dates rewrites dates as people write them in the form of RFC 3339, whose bytes sort as
// the times do. The readers of files and the built-in chunkers share it.
package dates

import (
	"strings"
	"time"
)

// maxLength is that of the longest date, with its weekday, nanoseconds and zone.
const maxLength = 64

// The layouts of a day, once its commas are gone.
var (
	sure = []string{
		"2006-1-2", "2006/1/2", "2006.01.02", "2006年1月2日", "2.1.2006", "2. 1. 2006",
		"2 Jan 2006", "2 January 2006", "Jan 2 2006", "January 2 2006", "2-Jan-2006", "2-Jan-06",
		"Mon 2 Jan 2006", "Mon Jan 2 2006", "Monday 2 January 2006", "Monday January 2 2006",
	}
	dayFirstOnly   = []string{"2/1/2006", "2-1-2006", "2/1/06"}
	monthFirstOnly = []string{"1/2/2006", "1-2-2006", "1/2/06"}
)

var (
	clocks = []string{"15:04:05", "15:04", "3:04:05PM", "3:04PM"}
	zones  = []string{"", "Z07:00", "Z0700", "Z07"}
)

// Read returns the two readings of a text, each "" if it is no date when read so. They differ only
// for a date such as 01/02/2026. A time with a zone becomes one in UTC, and a time without stays so.
func Read(text string) (dayFirst, monthFirst string) {
	if len(text) < len("1/2/06") || len(text) > maxLength {
		return "", ""
	}
	day, clock := split(text)
	if both := read(day, clock, sure); both != "" {
		return both, both
	}
	return read(day, clock, dayFirstOnly), read(day, clock, monthFirstOnly)
}

// split parts a text before the hour of its time, if it has one.
func split(text string) (day, clock string) {
	if colon := strings.IndexByte(text, ':'); colon >= 0 {
		day = strings.TrimRight(text[:colon], "0123456789")
		text, clock = strings.TrimRight(day, "Tt"), text[len(day):]
	}
	return strings.Join(strings.Fields(strings.ReplaceAll(text, ",", " ")), " "), strings.ToUpper(strings.Join(strings.Fields(clock), ""))
}

func read(day, clock string, layouts []string) string {
	for _, layout := range layouts {
		date, err := time.ParseInLocation(layout, day, time.UTC)
		switch {
		case err != nil:
		case clock == "":
			return date.Format(time.DateOnly)
		default:
			return withClock(date.Format(time.DateOnly), clock)
		}
	}
	return ""
}

func withClock(day, clock string) string {
	// The other names of zones are not unique.
	for _, name := range []string{"UTC", "GMT"} {
		if before, offset, found := strings.Cut(clock, name); found && (offset != "" || strings.ContainsAny(before, "+-")) {
			clock = before + offset
		} else if found {
			clock = before + "Z"
		}
	}
	for _, layout := range clocks {
		for _, zone := range zones {
			if t, err := time.ParseInLocation(time.DateOnly+" "+layout+zone, day+" "+clock, time.UTC); err == nil {
				return format(t.UTC(), clock, zone != "")
			}
		}
	}
	return ""
}

// format keeps the digits of a fraction, so that what is RFC 3339 in UTC comes back as it is.
func format(t time.Time, clock string, zoned bool) string {
	if t.Year() < 0 || t.Year() > 9999 {
		return ""
	}
	text := t.Format("2006-01-02T15:04:05")
	if point := strings.IndexAny(clock, ".,"); point >= 0 {
		after := clock[point+1:]
		text += "." + after[:min(len(after)-len(strings.TrimLeft(after, "0123456789")), 9)]
	}
	if zoned {
		text += "Z"
	}
	return text
}
