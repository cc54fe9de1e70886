package sheet

import (
	"fmt"
	"strings"
	"testing"

	"searchd/plugins/internal/zipped"
	"searchd/plugins/internal/ziptest"
	"searchd/plugins/sdk"
)

// anyZip is the file for a reader that makes up its cells.
var anyZip = ziptest.Parts{}.Zip()

func readerOf(walk func(*Book)) ziptest.Reader {
	return func(f *sdk.InputFile) error {
		a, err := zipped.Open(f.Open(), "a workbook")
		if err != nil {
			return err
		}
		return Write(f, a, walk)
	}
}

// filled has a sheet of each name, with one value in some columns and rows.
func filled(value string, columns, rows int, names ...string) ziptest.Reader {
	return readerOf(func(b *Book) {
		for _, name := range names {
			b.Sheet(name, false)
			b.Cell(0, columns, value)
			b.EndRow(0, rows)
		}
	})
}

func TestASerialNumberIsWrittenAsWhatItStandsFor(t *testing.T) {
	date, clock := Format{Date: true}, Format{Clock: true}
	for _, c := range []struct {
		format       Format
		stored, want string
	}{
		{Format{}, "0.30000000000000004", "0.3"},
		{Format{}, "1.2345678901234567E+18", "1234567890123460000"},
		{Format{}, "1E-7", "0.0000001"},
		{Format{}, "-0", "0"},
		{Format{}, "NaN", "NaN"},
		{Format{Width: 5}, "-12.5", "-00012.5"},
		{date, "46082", "2026-03-01"},
		{date, "46082.395833333336", "2026-03-01T09:30:00"},
		{date, "46081.9999999999", "2026-03-01"},
		{date, "1", "1900-01-01"},
		{date, "59", "1900-02-28"},
		{date, "61", "1900-03-01"},
		{date, "-1", "1899-12-29"},
		{date, "2958465", "9999-12-31"},
		{date, "2958466", "2958466"},
		{date, "1e300", "1" + strings.Repeat("0", 300)},
		{Format{Date: true, Clock: true}, "0.5", "12:00:00"},
		{clock, "0", "00:00:00"},
		{clock, "1.5", "36:00:00"},
		{clock, "46082.5", "2026-03-01T12:00:00"},
		{Format{Elapsed: true}, "-0.0625", "-01:30:00"},
	} {
		ziptest.Equal(t, fmt.Sprintf("%s as %+v", c.stored, c.format), c.format.Serial(c.stored, false), c.want)
	}
	ziptest.Equal(t, "a date from 1904", date.Serial("44620", true), "2026-03-01")
	ziptest.Equal(t, "the first day of 1904", date.Serial("0", true), "1904-01-01")
}

func TestAnISOTimeTakesTheSameForm(t *testing.T) {
	for stored, want := range map[string]string{
		"2026-03-01T00:00:00Z": "2026-03-01", "2026-03-01T09:29:59.9999": "2026-03-01T09:30:00", "09:30:00.000": "09:30:00",
		"PT09H30M00S": "09:30:00", "-P1DT2H": "-26:00:00", "P0Y0M0DT0H0M59.6S": "00:01:00", "PTNaNS": "PTNaNS", "soon": "soon",
	} {
		ziptest.Equal(t, stored, Format{}.ISO(stored, false), want)
	}
}

func TestSheetsGetIDsThatTheHostTakes(t *testing.T) {
	var ids []string
	for _, d := range filled("x", 1, 1, "a", "a", "", "b\x01c", commentsID, strings.Repeat("𝄞", 100)).Read(t, anyZip).Documents {
		ids = append(ids, d.ID)
	}
	ziptest.Equal(t, "the list of ids", strings.Join(ids, "/"), "a/a-2/Sheet3/b c/[comments]-5/"+strings.Repeat("𝄞", maxName))
}

func TestBlankRowsBeyondExcelsLastGetNoLine(t *testing.T) {
	for row, want := range map[int]int{maxPaddedRow - 1: maxPaddedRow, 1 << 40: maxPaddedRow + 1} {
		d := readerOf(func(b *Book) {
			b.Sheet("a", false)
			b.Cell(0, 1, "x")
			b.EndRow(row, 1)
		}).Only(t, anyZip)
		ziptest.Equal(t, "the number of lines", strings.Count(d.Text, "\n"), want)
	}
}

func TestColumnsAndSheetsAreBounded(t *testing.T) {
	filled("x", maxColumns, 1, "a").Read(t, anyZip)
	filled("x", maxColumns+1, 1, "a").Refuses(t, anyZip, "over 16384 columns")
	filled("x", 1, 1, make([]string, maxSheets)...).Read(t, anyZip)
	filled("x", 1, 1, make([]string, maxSheets+1)...).Refuses(t, anyZip, "over 10000 sheets")
}

func TestRepeatsAreRefusedBeforeTheyAreWritten(t *testing.T) {
	filled("x", maxColumns, 1<<31-1, "a").Refuses(t, anyZip, "a sheet with over 128 MiB")
	filled(strings.Repeat("x", 1<<20), maxColumns, 1, "a").Refuses(t, anyZip, "a row of over 32 MiB")
}

func TestTheTextOfASheetAndOfABookIsBoundedOnBothSides(t *testing.T) {
	// Each reader starts just short of a limit, and then writes two bytes a row.
	nearly := func(sheetText, bookText, rows int) ziptest.Reader {
		return readerOf(func(b *Book) {
			b.Sheet("a", false)
			b.Cell(0, 1, "x")
			b.table.sheetText, b.table.bookText = sheetText, bookText
			b.EndRow(0, rows)
		})
	}
	nearly(maxSheetText-2, maxBookText-2, 1).Read(t, anyZip)
	nearly(maxSheetText-2, 0, 2).Refuses(t, anyZip, "over 128 MiB")
	nearly(0, maxBookText-2, 2).Refuses(t, anyZip, "over 1 GiB")
}

func TestCommentsAreBounded(t *testing.T) {
	commented := func(size int) ziptest.Reader {
		return readerOf(func(b *Book) { b.Comment("", strings.Repeat("x", size)) })
	}
	commented(maxComments).Read(t, anyZip)
	commented(maxComments+1).Refuses(t, anyZip, "over 16 MiB of comments")
}

func TestCellNamesCountInLetters(t *testing.T) {
	for column, want := range map[int]string{0: "A2", 25: "Z2", 26: "AA2", maxColumns - 1: "XFD2"} {
		ziptest.Equal(t, "the name", CellName(column, 1), want)
	}
}
