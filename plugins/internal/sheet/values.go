package sheet

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

const (
	// digits is the precision of a spreadsheet. What lies beyond is the noise of binary fractions.
	digits = 15
	// secondsADay converts the unit in which spreadsheets count time.
	secondsADay = 24 * 60 * 60
	// maxDays is a little over the days to the year 9999.
	maxDays = 3_000_000
	// maxClockDays is the most that a cell shown as a time of day is taken to last. More is a date of 1927 or later.
	maxClockDays = 10_000
)

// A Format is what the way a cell is shown says of its value.
type Format struct {
	// Date and Clock are set if it shows a day and a time of day, and Elapsed if it counts hours past 24.
	Date, Clock, Elapsed bool
	// Fraction is set if it shows parts of a second.
	Fraction bool
	// Width is how many digits a number is padded to with zeros.
	Width int
}

// Number writes a stored number in plain decimal form. Other text is returned as it is.
func (f Format) Number(stored string) string {
	value, err := strconv.ParseFloat(stored, 64)
	if err != nil || math.IsInf(value, 0) || math.IsNaN(value) {
		return stored
	}
	if len(stored) > digits {
		if rounded, err := strconv.ParseFloat(strconv.FormatFloat(value, 'e', digits-1, 64), 64); err == nil {
			value = rounded
		}
	}
	text := strconv.FormatFloat(math.Abs(value), 'f', -1, 64)
	if whole, _, _ := strings.Cut(text, "."); len(whole) < f.Width {
		text = strings.Repeat("0", f.Width-len(whole)) + text
	}
	if value < 0 {
		return "-" + text
	}
	return text
}

// Serial writes a number that counts days if the format is one of time, and any other as Number does.
func (f Format) Serial(stored string, from1904 bool) string {
	if !f.Date && !f.Clock && !f.Elapsed {
		return f.Number(stored)
	}
	days, err := strconv.ParseFloat(stored, 64)
	if err != nil || math.IsNaN(days) || math.Abs(days) > maxDays {
		return f.Number(stored)
	}
	noDay := 0 <= days && days < 1 && (days > 0 || !from1904)
	if f.Elapsed || noDay || !f.Date && days < maxClockDays {
		return f.duration(days * secondsADay)
	}
	epoch := time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
	if from1904 {
		epoch = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
	} else if 0 < days && days < 60 {
		// Excel counts a 29 February 1900 that never was.
		days++
	}
	t := time.UnixMilli(epoch.UnixMilli() + int64(math.Round(days*secondsADay*1000))).UTC()
	if t.Year() < 1 || t.Year() > 9999 {
		return f.Number(stored)
	}
	return f.moment(t)
}

// ISO writes a date, a time or a duration that is stored in the form of ISO 8601. Other text is
// returned as it is.
func (f Format) ISO(stored string, from1904 bool) string {
	if seconds, ok := parseDuration(stored); ok && f.Clock && seconds >= maxClockDays*secondsADay {
		// LibreOffice stores a date that is shown as a time of day as the hours since its first day.
		return f.Serial(strconv.FormatFloat(seconds/secondsADay, 'f', -1, 64), from1904)
	} else if ok {
		return f.duration(seconds)
	}
	for _, layout := range [...]string{time.DateOnly, "2006-01-02T15:04:05", time.RFC3339, "2006-01-02T15:04", "2006-01-02Z07:00"} {
		if t, err := time.Parse(layout, stored); err == nil {
			return f.moment(t)
		}
	}
	if t, err := time.Parse(time.TimeOnly, strings.Trim(stored, "TZ")); err == nil {
		return f.duration(t.Sub(time.Date(0, 1, 1, 0, 0, 0, 0, time.UTC)).Seconds())
	}
	return stored
}

func (f Format) precision() time.Duration {
	if f.Fraction {
		return time.Millisecond
	}
	return time.Second
}

// moment keeps a time of day that the format hides.
func (f Format) moment(t time.Time) string {
	t = t.Round(f.precision())
	if hour, minute, second := t.Clock(); !f.Clock && hour+minute+second == 0 {
		return t.Format(time.DateOnly)
	}
	return t.Format("2006-01-02T15:04:05.999")
}

func (f Format) duration(seconds float64) string {
	step := f.precision().Milliseconds()
	ms := int64(math.Round(math.Abs(seconds)*1000/float64(step))) * step
	text := fmt.Sprintf("%02d:%02d:%02d", ms/3_600_000, ms/60_000%60, ms/1000%60)
	if ms%1000 != 0 {
		text += strings.TrimRight(fmt.Sprintf(".%03d", ms%1000), "0")
	}
	if seconds < 0 && ms > 0 {
		return "-" + text
	}
	return text
}

// parseDuration reads the like of "PT09H30M00S" and "-P1DT2H".
func parseDuration(text string) (seconds float64, ok bool) {
	text, negative := strings.CutPrefix(text, "-")
	if text, ok = strings.CutPrefix(text, "P"); !ok {
		return 0, false
	}
	days, clock, _ := strings.Cut(text, "T")
	take := func(text *string, unit string, worth float64) {
		if number, rest, found := strings.Cut(*text, unit); found {
			count, err := strconv.ParseFloat(number, 64)
			seconds, *text, ok = seconds+count*worth, rest, ok && err == nil
		}
	}
	days = strings.TrimPrefix(days, "0Y0M")
	take(&days, "D", secondsADay)
	take(&clock, "H", 60*60)
	take(&clock, "M", 60)
	take(&clock, "S", 1)
	if negative {
		seconds = -seconds
	}
	return seconds, ok && days == "" && clock == "" && math.Abs(seconds) <= maxDays*secondsADay
}
