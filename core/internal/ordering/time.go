package ordering

import (
	"encoding/binary"
	"math"
	"strings"
	"time"

	"searchd/core/internal/segment"
)

// ByTime orders values by their Instant. What names none counts as no value.
var ByTime = segment.Ordering{Name: "time", Key: func(dst []byte, value any) []byte {
	t, ok := Instant(value)
	if !ok {
		return dst
	}
	dst = binary.BigEndian.AppendUint64(dst, uint64(t.Unix())^1<<63)
	return binary.BigEndian.AppendUint32(dst, uint32(t.Nanosecond()))
}}

// maxSeconds is far beyond any date, and within what a time.Time holds.
const maxSeconds = 1 << 62

// Instant reads a number as seconds since 1970, and a string as ISO 8601 of any precision from
// a year down. A time without an offset is in UTC, and a period stands for its start.
func Instant(value any) (_ time.Time, ok bool) {
	switch v := value.(type) {
	case int64:
		return time.Unix(min(max(v, -maxSeconds), maxSeconds), 0), true
	case float64:
		seconds, fraction := math.Modf(min(max(v, -maxSeconds), maxSeconds))
		return time.Unix(int64(seconds), int64(fraction*1e9)), true
	case string:
		return parse(v)
	}
	return time.Time{}, false
}

// The layouts of the parts of a time, each by the length of its text.
var (
	dateLayouts   = map[int]string{4: "2006", 7: "2006-01", 10: time.DateOnly}
	clockLayouts  = map[int]string{2: "15", 5: "15:04", 8: time.TimeOnly}
	offsetLayouts = map[int]string{1: "Z07", 3: "Z07", 5: "Z0700", 6: "Z07:00"}
)

func parse(text string) (_ time.Time, ok bool) {
	const dateLength = len(time.DateOnly)
	layout := dateLayouts[len(text)]
	if len(text) > dateLength+1 && strings.IndexByte("Tt ", text[dateLength]) >= 0 {
		clock, offset := strings.ToUpper(text[dateLength+1:]), ""
		if at := strings.IndexAny(clock, "Z+-"); at >= 0 {
			clock, offset = strings.TrimSuffix(clock[:at], " "), clock[at:]
		}
		// A fraction of a second needs no place in the layout.
		layout = time.DateOnly + "T" + clockLayouts[min(len(clock), len(time.TimeOnly))] + offsetLayouts[len(offset)]
		text = text[:dateLength] + "T" + clock + offset
	}
	t, err := time.Parse(layout, text)
	return t, err == nil && layout != ""
}
