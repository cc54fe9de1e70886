package format

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"searchd/core"
	"searchd/internal/testkit/check"
)

func describeSheet(t testing.TB, sheet Document, m Mapping) (lines []string) {
	for doc, err := range readSheet(t.Context(), sheet, m) {
		if err != nil {
			lines = append(lines, err.Error())
		} else {
			lines = append(lines, fmt.Sprintf("%s|%s|%q|%v", doc.ID, doc.Title, doc.Text, doc.Fields))
		}
	}
	return lines
}

func TestTheRowsOfASheetAreRecordsWhateverItsColumnsAreCalled(t *testing.T) {
	for text, want := range map[string][]string{
		"id,name,price,since\n007,Kettle,12.5,2026-03-01\n": {
			`007|Kettle|"Kettle\n\n12.5\n\n2026-03-01"|map[price:12.5 since:2026-03-01]`, `||"id\tname\tprice\tsince\n"|map[]`,
		},
		"Budget,,2026\n\nPayee,Sum,Sum\nMill,1,2,late\n": {
			`record-1||"Mill\n\n1\n\n2\n\nlate"|map[Payee:Mill Sum:1 Sum (2):2 column 4:late]`, `||"Budget\t\t2026\nPayee\tSum\tSum\n"|map[]`,
		},
		"Description\na;b,c\n1,2\n": {`record-1||"1\n\n2"|map[a;b:1 c:2]`, `||"Description\na;b\tc\n"|map[]`},
		"text\ntea\n":               {`record-1||"tea"|map[]`, `||"text\n"|map[]`},
		"milk\ntea\n":               {`||"milk\ntea\n"|map[]`},
		"12,500\n13,600\n":          {`||"12\t500\n13\t600\n"|map[]`},
		"id,text\n":                 {`||"id\ttext\n"|map[]`},
		"":                          {`||""|map[]`},
	} {
		check.Equal(t, describeSheet(t, Document{Text: text}, Mapping{}), want)
	}
}

func TestARecordHasTheNameAndFieldsOfItsSheet(t *testing.T) {
	sheet := Document{ID: "May", Fields: core.Fields{"sheet": "May"}, Text: "code,what\nk1,tea\n"}
	check.Equal(t, describeSheet(t, sheet, Mapping{ID: "code", Text: []string{"what"}}),
		[]string{`May/k1||"tea"|map[sheet:May]`, `May|May|"code\twhat\n"|map[sheet:May]`})
	check.Equal(t, describeSheet(t, sheet, Mapping{ID: "key"}), []string{`line 1: it has no column "key" with text, among "code", "what"`})
}

func FuzzASheetYieldsOnlyValidText(f *testing.F) {
	f.Add("Title\n\nid,a,a\n1,\"x\ny\",<b>é</b>,4\n")
	f.Fuzz(func(t *testing.T, text string) {
		for doc, err := range readSheet(t.Context(), Document{Text: strings.ToValidUTF8(text, "")}, Mapping{}) {
			if err == nil && !utf8.ValidString(doc.ID+doc.Title+doc.Text) {
				t.Errorf("%+v", doc)
			}
		}
	})
}
