package format

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"searchd/internal/testkit/check"
)

// typedColumn reads a table whose column "v" has these cells. It returns their fields, and the
// notes about that column.
func typedColumn(t *testing.T, delimiter string, cells ...string) (fields, notes string) {
	content := "text" + delimiter + "v\n"
	for _, c := range cells {
		content += "x" + delimiter + `"` + c + "\"\n"
	}
	return valuesOfV(t, "a.csv", content)
}

func TestAColumnIsTypedAsAWhole(t *testing.T) {
	for _, c := range []struct{ delimiter, cells, want, note string }{
		{",", "6.75|24.5|n/a", "v=6.75 v=24.5", `line 4: "n/a" in the column "v" is taken for a missing value`},
		{",", "#DIV/0!|7|NaN", "v=7", "missing value"},
		{",", "6|7|about 8", `v=6 v=7 v.text="about 8"`, "ends in .text"},
		{",", "90210|01234|10001", `v="90210" v="01234" v="10001"`, ""},
		{",", "S|M|NA|42", `v="S" v="M" v="NA" v="42"`, "too few numbers"},
		{",", "true|FALSE|-", "v=true v=false", "missing value"},
		{",", "true|maybe", `v="true" v="maybe"`, ""},
		{",", "1,234|2.5", "v=1234 v=2.5", ""},
		{",", "7|1,234", `v="7" v="1,234"`, `line 3: "1,234" in the column "v" is not surely one number`},
		{";", "1.234|2,5", "v=1234 v=2.5", ""},
		{";", "1.234|2.5", "v=1.234 v=2.5", ""},
		{",", "30.11.2025|04.03.2026", `v="2025-11-30" v="2026-03-04"`, ""},
		{",", "01/02/2026|31/01/2026", `v="2026-02-01" v="2026-01-31"`, ""},
		{",", "01/02/2026|1/31/2026", `v="2026-01-02" v="2026-01-31"`, ""},
		{",", "2/2/2026|01/02/2026", `v="2/2/2026" v="01/02/2026"`, `line 3: "01/02/2026" in the column "v" may have its day or its month first`},
		{",", "13/1/2026|14/1/2026|1/15/2026", `v="2026-01-13" v="2026-01-14" v.text="1/15/2026"`, "ends in .text"},
		{",", "1 Mar 2026|2026-03-01 23:30 -05:00", `v="2026-03-01" v="2026-03-02T04:30:00Z"`, ""},
		{",", "04.03.26|30.11.25", `v="04.03.26" v="30.11.25"`, `line 2: "04.03.26" in the column "v" is no date in a known form`},
		{",", "4. März 2026|1. Mai 2026", `v="4. März 2026" v="1. Mai 2026"`, "no date in a known form"},
		{",", "10.11.12|beta", `v="10.11.12" v="beta"`, ""},
		{",", "1.2.10|1.2.2026|2.0.1", `v="1.2.10" v="1.2.2026" v="2.0.1"`, ""},
	} {
		got, notes := typedColumn(t, c.delimiter, strings.Split(c.cells, "|")...)
		if got != c.want || !strings.Contains(notes, c.note) || c.note == "" && notes != "" {
			t.Errorf("%s: got %s with %q, want %s with %q", c.cells, got, notes, c.want, c.note)
		}
	}
}

// valuesOfV reads a file, and returns its fields "v" and "v.text", and the notes about that column.
func valuesOfV(t *testing.T, name, content string) (values, notes string) {
	for doc, err := range Of(name).Read(t.Context(), strings.NewReader(content)) {
		check.NoError(t, err)
		for _, field := range []string{"v", "v.text"} {
			if value, ok := doc.Fields[field]; ok {
				values += fmt.Sprintf("%s=%#v ", field, value)
			}
		}
		for _, note := range doc.Notes {
			if strings.Contains(note, `column "v"`) {
				notes += note
			}
		}
	}
	return strings.TrimSpace(values), notes
}

func TestAPointBeforeThreeDigitsIsInDoubtBesideDecimalCommas(t *testing.T) {
	for _, c := range []struct{ rows, want, note string }{
		{"x\t2,5\t1.200\nx\t3,5\t7", `v="1.200" v="7"`, `line 2: "1.200" in the column "v" is not surely one number`},
		{"x\t2,5\t1.200\nx\t3,5\t7.5", "v=1.2 v=7.5", ""},
		{"x\t2.5\t1.200\nx\t3.5\t7", "v=1.2 v=7", ""},
	} {
		got, notes := valuesOfV(t, "a.tsv", "text\tprice\tv\n"+c.rows)
		if got != c.want || !strings.Contains(notes, c.note) || c.note == "" && notes != "" {
			t.Errorf("%q: got %s with %q, want %s with %q", c.rows, got, notes, c.want, c.note)
		}
	}
}

func TestStringsAmongTheNumbersOfJSONAreReadAsCells(t *testing.T) {
	for _, c := range []struct{ values, want, note string }{
		{`6.5|"n/a"`, "v=6.5", "missing value"},
		{`6|7|"8.5"`, "v=6 v=7 v=8.5", ""},
		{`6|7|"ask us"`, `v=6 v=7 v.text="ask us"`, "ends in .text"},
		{`6|"7"`, `v=6 v="7"`, ""},
		{`6|7|"007"`, `v=6 v=7 v="007"`, ""},
		{`"19"|"7.50"`, `v="19" v="7.50"`, `line 2: "7.50" in the column "v" is a string`},
		{`"19"|"20"`, `v="19" v="20"`, ""},
	} {
		var content string
		for value := range strings.SplitSeq(c.values, "|") {
			content += `{"text": "x", "v": ` + value + "}\n"
		}
		got, notes := valuesOfV(t, "a.jsonl", content)
		if got != c.want || !strings.Contains(notes, c.note) || c.note == "" && notes != "" {
			t.Errorf("%s: got %s with %q, want %s with %q", c.values, got, notes, c.want, c.note)
		}
	}
}

// Whatever way a column is written in, it gives the values that were meant, or stays text with a note.
func TestAColumnIsNeverMisreadInSilence(t *testing.T) {
	random, typedColumns := rand.New(rand.NewPCG(1, 2)), 0
	for range 300 {
		layout := []string{"2/1/2006", "1/2/2006", "02.01.2006", "Jan 2, 2006", "", "", ""}[random.IntN(7)]
		marks := [][2]string{{",", "."}, {".", ","}, {"", ","}, {"\u00a0", "."}}[random.IntN(4)]
		var cells, meant, asText []string
		for range 1 + random.IntN(4) {
			day := time.Date(2026, 1, random.IntN(365), 0, 0, 0, 0, time.UTC)
			written, value := day.Format(layout), strconv.Quote(day.Format(time.DateOnly))
			if thousands, rest, fraction := 1+random.IntN(99), random.IntN(1000), []string{"", ".5", ".125"}[random.IntN(3)]; layout == "" {
				written = fmt.Sprintf("%d%s%03d%s", thousands, marks[0], rest, strings.Replace(fraction, ".", marks[1], 1))
				value = fmt.Sprintf("%d%03d%s", thousands, rest, fraction)
			}
			cells, meant, asText = append(cells, written), append(meant, "v="+value), append(asText, "v="+strconv.Quote(written))
		}
		got, notes := typedColumn(t, ";", cells...)
		if got == strings.Join(meant, " ") {
			typedColumns++
		} else if got != strings.Join(asText, " ") || notes == "" {
			t.Fatalf("%q: got %s with %q, want %s", cells, got, notes, meant)
		}
	}
	if typedColumns < 250 {
		t.Errorf("only %d columns were typed", typedColumns)
	}
}

func TestOnlyTheFirstRowsDecideAColumnsType(t *testing.T) {
	for before, want := range map[int]string{maxTypingRows - 1: `v="7" v="007"`, maxTypingRows: `v=7 v.text="007"`} {
		cells := append(strings.Split(strings.Repeat("7", before), ""), "007")
		got, _ := typedColumn(t, ",", cells...)
		check.Equal(t, got[len(got)-len(want):], want)
	}
}

func TestTheDatesOfJSONAreTypedAndItsOtherStringsAreNot(t *testing.T) {
	docs, _ := read("a.jsonl", `{"text": "30.11.2025", "n": " 7", "m": {"seen": "2026-03-01T23:30:00-05:00"}, "added": "13/01/2026"}
{"text": "x", "n": "8", "m": {"seen": "2026-03-02T01:00:00.000Z"}, "added": "01/02/2026"}
{"text": "x", "added": "never"}`)
	check.Equal(t, docs[0].Text, "30.11.2025")
	check.Equal(t, fmt.Sprintf("%q", docs[0].Fields), `map["added":"2026-01-13" "m.seen":"2026-03-02T04:30:00Z" "n":" 7"]`)
	check.Equal(t, fmt.Sprintf("%q", docs[1].Fields), `map["added":"2026-02-01" "m.seen":"2026-03-02T01:00:00.000Z" "n":"8"]`)
	check.Equal(t, docs[2].Fields["added"], any("never"))
}
