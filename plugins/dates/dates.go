// Package dates rewrites dates as people write them in the form of RFC 3339, whose bytes sort as
// the times do. The readers of files and the built-in chunkers share it.
package dates

import (
	"slices"
	"strings"
	"time"
)

// maxLength is that of the longest date, with its weekday, nanoseconds and zone.
const maxLength = 96

// The layouts of a day, once its commas are gone.
var (
	sure = []string{
		"2006-1-2", "2006/1/2", "2006.01.02", "2006年1月2日", "2.1.2006", "2. 1. 2006",
		"2 Jan 2006", "2 January 2006", "Jan 2 2006", "January 2 2006", "2-Jan-2006", "2-Jan-06",
		"2 Jan 06", "2-January-2006", "2/Jan/2006", "2006-Jan-2", "2006. 1. 2.", "2006년 1월 2일",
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
	day, clock := split(yearBeforeClock(withoutZoneName(text)))
	day = plainDay(day)
	if both := read(day, clock, sure); both != "" {
		return both, both
	}
	return read(day, clock, dayFirstOnly), read(day, clock, monthFirstOnly)
}

// split parts a text before the hour of its time, if it has one.
func split(text string) (day, clock string) {
	if colon := strings.IndexByte(text, ':'); colon >= 0 {
		day = strings.TrimRight(text[:colon], digits)
		text, clock = strings.TrimRight(day, "Tt"), text[len(day):]
	}
	return strings.Join(strings.Fields(strings.ReplaceAll(text, ",", " ")), " "), halvesOfDay.Replace(strings.ToUpper(strings.Join(strings.Fields(clock), "")))
}

var halvesOfDay = strings.NewReplacer("A.M.", "AM", "P.M.", "PM")

// withoutZoneName drops what JavaScript and Java put after an offset: "(CET)" or "[Europe/Paris]".
func withoutZoneName(text string) string {
	at, colon := strings.IndexAny(text, "(["), strings.IndexByte(text, ':')
	if 0 <= colon && colon < at && strings.ContainsAny(text[colon:at], "+-Z") && strings.ContainsAny(text[len(text)-1:], ")]") {
		return text[:at]
	}
	return text
}

// yearBeforeClock reorders "Sun Mar 1 09:00:00 2026 +0100", as git and date write it.
func yearBeforeClock(text string) string {
	words := strings.Fields(text)
	const clock = 3
	if len(words) <= clock || !strings.Contains(words[clock], ":") || !isDigits(words[clock-1]) || len(words[clock-1]) > 2 {
		return text
	}
	year := slices.IndexFunc(words, func(word string) bool { return len(word) == 4 && isDigits(word) })
	if year < clock {
		return text
	}
	return strings.Join(slices.Concat(words[:clock], words[year:year+1], words[clock:year], words[year+1:]), " ")
}

// plainDay turns "the 1st of Sept. 2026 at" into "1 Sep 2026".
func plainDay(day string) string {
	var words []string
	for word := range strings.FieldsSeq(strings.ToLower(day)) {
		number := strings.TrimRight(word, "stndrh")
		switch ending := word[len(number):]; {
		case word == "the", word == "of", word == "at":
			continue
		case isDigits(number) && (ending == "st" || ending == "nd" || ending == "rd" || ending == "th"):
			word = number
		case word == "sept", word == "sept.":
			word = "sep"
		case !strings.ContainsAny(word, digits):
			word = strings.TrimSuffix(word, ".")
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

const digits = "0123456789"

func isDigits(text string) bool { return text != "" && strings.Trim(text, digits) == "" }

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
		text += "." + after[:min(len(after)-len(strings.TrimLeft(after, digits)), 9)]
	}
	if zoned {
		text += "Z"
	}
	return text
}
