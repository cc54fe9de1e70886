package main

import (
	"strconv"
	"strings"
	"time"
)

// zoneMinutes has the zones of RFC 5322, and others whose names are common and mean one thing.
var zoneMinutes = map[string]int{
	"edt": -240, "est": -300, "cdt": -300, "cst": -360, "mdt": -360, "mst": -420, "pdt": -420, "pst": -480,
	"bst": 60, "cet": 60, "met": 60, "mez": 60, "cest": 120, "mest": 120, "mesz": 120, "eet": 120, "eest": 180,
	"msk": 180, "hkt": 480, "jst": 540, "kst": 540, "aest": 600, "aedt": 660, "nzst": 720, "nzdt": 780,
}

// parseDate returns a date in RFC 3339 and UTC, or "". It takes the words in any order, where
// mail.ParseDate knows only the standard forms, and reads "EST" as UTC.
func parseDate(field string) string {
	field, _, _ = strings.Cut(field, "(")
	var d date
	for word := range strings.FieldsFuncSeq(strings.ToLower(field), func(r rune) bool { return r == ' ' || r == '\t' || r == ',' }) {
		d.take(word)
	}
	switch {
	case !d.hasYear:
		return ""
	case d.year < 50:
		d.year += 2000
	case d.year < 1000:
		d.year += 1900
	}
	t := time.Date(d.year, d.month, d.day, 0, 0, 0, 0, time.UTC)
	if t.Month() != d.month || t.Day() != d.day || d.year > 9000 || d.clock > 24*time.Hour {
		return ""
	}
	return t.Add(d.clock - time.Duration(d.zone)*time.Minute).Format(time.RFC3339)
}

// A date is what the words so far have said.
type date struct {
	year, day        int
	month            time.Month
	clock            time.Duration
	zone             int
	hasYear, hasZone bool
}

func (d *date) take(word string) {
	number, err := strconv.Atoi(strings.TrimRight(word, ".stndrh"))
	offset := strings.TrimPrefix(strings.TrimPrefix(word, "gmt"), "utc")
	switch {
	case offset == "":
	case offset[0] == '+' || offset[0] == '-':
		d.takeOffset(offset)
	case err == nil && d.day == 0 && len(word) <= len("2nd.") && number <= 31:
		d.day = number
	case err == nil && !d.hasYear:
		d.year, d.hasYear = number, true
	case strings.Contains(word, ":") || strings.Count(word, "-") == 2 || strings.Count(word, "/") == 2 || strings.Count(word, ".") == 2:
		d.takeCompound(word)
	case word == "pm" && d.clock < 12*time.Hour:
		d.clock += 12 * time.Hour
	case word == "am" && d.clock >= 12*time.Hour:
		d.clock -= 12 * time.Hour
	case monthOf(word) != 0:
		d.month = monthOf(word)
	case !d.hasZone && zoneMinutes[word] != 0:
		d.zone = zoneMinutes[word]
	}
}

// takeOffset reads "+0100", "+01:00" or "+1".
func (d *date) takeOffset(word string) {
	digits := strings.ReplaceAll(word, ":", "")
	n, err := strconv.Atoi(digits)
	if len(digits) <= len("+01") {
		n *= 100
	}
	if err == nil && n > -2400 && n < 2400 && !d.hasZone {
		d.zone, d.hasZone = n/100*60+n%100, true
	}
}

// takeCompound reads a day or a time that is written as one word, or both as RFC 3339 joins them.
func (d *date) takeCompound(word string) {
	for _, layout := range [...]string{"2006-1-2", "2006/1/2", "2-Jan-2006", "2-Jan-06", "2.1.2006", "1/2/2006", "2/1/2006"} {
		day, clock := word, ""
		if strings.Contains(word, ":") {
			day, clock, _ = strings.Cut(word, "t")
		}
		if !strings.Contains(day, ":") {
			if t, err := time.Parse(layout, day); err == nil {
				d.year, d.month, d.day = t.Date()
				d.hasYear, word = true, clock
				break
			}
		}
	}
	end := len(word) - len(strings.TrimLeft(word, "0123456789:."))
	for _, layout := range [...]string{"15:4:5", "15:4", "15.4.5"} {
		if t, err := time.Parse(layout, strings.Replace(word[:end], ":60", ":59", 1)); err == nil {
			d.clock = t.Sub(t.Truncate(24 * time.Hour))
			if rest := word[end:]; len(rest) <= len("+01:00") {
				d.take(rest)
			}
			return
		}
	}
}

// monthOf returns 0 for a word that is not the English name of one, or its start.
func monthOf(word string) time.Month {
	word = strings.TrimSuffix(word, ".")
	for month := time.January; month <= time.December; month++ {
		if name := month.String(); len(word) >= 3 && len(word) <= len(name) && strings.EqualFold(word, name[:len(word)]) {
			return month
		}
	}
	return 0
}
