package ziptest

import (
	"fmt"
	"strings"
	"testing"

	"searchd/plugins/sdk"
)

// WorkbookScript has openpyxl make 1900.xlsx and 1904.xlsx, with the lines of its first argument in the
// sheet Words. The sheet Values must read as workbookValues.
const WorkbookScript = `
import sys, openpyxl
from datetime import date, datetime, time, timedelta
from openpyxl.comments import Comment
for year in 1900, 1904:
    book = openpyxl.Workbook()
    if year == 1904: book.epoch = openpyxl.utils.datetime.CALENDAR_MAC_1904
    sheet = book.active
    sheet.title = "Values"
    for value, code in [
        (date(2026, 3, 1), "dd/mm/yy"), (date(2026, 3, 1), "[$-407]d. mmmm yyyy"), (date(2026, 3, 1), 'yyyy"年"m"月"d"日"'),
        (datetime(2026, 3, 1, 9, 30), "m/d/yy h:mm AM/PM"), (datetime(2026, 3, 1), "yyyy-mm-dd hh:mm"),
        (datetime(2026, 3, 1, 9, 30), "h:mm"), (time(9, 30), "h:mm"), (timedelta(hours=36, seconds=5), "[h]:mm:ss"), (time(0, 1, 23, 450000), "mm:ss.00"),
        (1234567.5, '#,##0.00 "€"'), (0.25, "0%"), (501, "00000"), (0, "0.00"), (-0.1 - 0.2, "General"), (1e21, "0.00E+00"),
        (True, "General"), ("007", "@"), ('say "a,  b"\nagain', "General"), ("#N/A", "General"),
    ]:
        sheet.append([value])
        sheet.cell(sheet.max_row, 1).number_format = code
    sheet["C23"] = "far"
    sheet["A2"].comment = Comment("Ask the bank", "Ann")
    sheet = book.create_sheet("Words")
    for line in sys.argv[1].splitlines() * 20: sheet.append(line.split())
    book.create_sheet("Empty")
    sheet = book.create_sheet("Secret")
    sheet["A1"], sheet.sheet_state = "unseen", "hidden"
    book.save(f"{year}.xlsx")
`

// workbookValues is the CSV of WorkbookScript's first sheet.
const workbookValues = `2026-03-01
2026-03-01
2026-03-01
2026-03-01T09:30:00
2026-03-01T00:00:00
2026-03-01T09:30:00
09:30:00
36:00:05
00:01:23.45
1234567.5
0.25
00501
0
-0.3
1000000000000000000000
true
007
"say ""a,  b""
again"
#N/A


,,far
`

// DeckScript has python-pptx make deck.pptx from the lines of its first argument, and prints all the text
// that it put there.
const DeckScript = `
import sys, pptx, PIL.Image
PIL.Image.new("RGB", (1, 1)).save("dot.png")
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
def say(text):
    print(text)
    return text
deck, box = pptx.Presentation(), [2000000] * 4
for i, line in enumerate(sys.argv[1].splitlines()):
    slide = deck.slides.add_slide(deck.slide_layouts[3])
    shapes = slide.shapes
    shapes.title.text = say(f"Title{i} {line}")
    slide.placeholders[1].text = say(f"{line}\vbroken{i}\nsecond{i}")
    shape = shapes.add_group_shape().shapes.add_textbox(*box)
    shape.text = say(f"grouped{i} {line}")
    shapes.add_picture("dot.png", *box)._element.nvPicPr.cNvPr.set("descr", say(f"alt{i}"))
    for j, cell in enumerate(shapes.add_table(2, 2, *box).table.iter_cells()): cell.text = say(f"cell{i}x{j}")
    if i < 2:
        data = CategoryChartData()
        data.categories = [say(f"north{i}"), say(f"south{i}")]
        data.add_series(say(f"series{i}"), [1111, 2222])
        chart = shapes.add_chart(XL_CHART_TYPE.COLUMN_CLUSTERED, *box, data).chart
        chart.chart_title.text_frame.text = say(f"chart{i}")
    slide.notes_slide.notes_text_frame.text = say(f"notes{i} {line}")
deck.save("deck.pptx")
`

// CheckWorkbook requires what a reader must make of a file of WorkbookScript, in whatever format.
func CheckWorkbook(t testing.TB, what string, result sdk.FileResult) {
	t.Helper()
	if len(result.Documents) != 3 {
		t.Fatalf("%s has %d documents, want two sheets and the comments", what, len(result.Documents))
	}
	Equal(t, what+": the sheet of values", result.Documents[0].Text, workbookValues)
	KeepsWords(t, what, result.Documents[1].Text, strings.Repeat(Sentences()+"\n", 20))
	Equal(t, what+": the comments", result.Documents[2].Text, "# Values\n\nA2: Ask the bank\n\n")
	Equal(t, what+": the notes", strings.Join(result.Notes, "\n"), `hidden sheets are left out ("Secret"); unhide one to have it read`)
}

// CheckDeck requires what a reader must make of the file of DeckScript, which printed said.
func CheckDeck(t testing.TB, what string, d sdk.ResultDocument, said string) {
	t.Helper()
	KeepsWords(t, what, d.Text, said)
	KeepsWords(t, what+", the other way round", said, d.Text)
	Equal(t, what+": the title", d.Title, "Title0 "+sentences[0])
	pages := strings.Split(d.Text, "\f\n")
	Equal(t, what+": the number of pages", len(pages), len(sentences))
	for i, page := range pages {
		if !strings.HasPrefix(page, fmt.Sprintf("# Title%d ", i)) || !strings.HasSuffix(page, fmt.Sprintf("notes%d %s\n\n", i, sentences[i])) {
			t.Errorf("%s: page %d does not run from its title to its notes: %q", what, i+1, page)
		}
	}
}
