package format

import (
	"bytes"
	"context"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"searchd/core"
)

// describeRead gives a file's documents, notes and errors, one a line.
func describeRead(name, content string, m Mapping) string {
	var out strings.Builder
	for doc, err := range Of(name).With(m).Read(context.Background(), strings.NewReader(content)) {
		for _, note := range doc.Notes {
			fmt.Fprintln(&out, "note:", note)
		}
		switch {
		case err != nil:
			fmt.Fprintln(&out, "error:", err)
		case doc.NotRecords != nil:
			fmt.Fprintln(&out, "whole:", doc.Text == content)
		default:
			fmt.Fprintf(&out, "%d: %s|%s|%s|%v\n", doc.Line, doc.ID, doc.Title, doc.Text, doc.Fields)
		}
	}
	return out.String()
}

func TestEveryLayoutGivesTheSameRecords(t *testing.T) {
	want := []Document{
		{ID: "007", Title: "Tea", Text: "Boil, then\nwait", MediaType: "text/plain", Fields: core.Fields{"price": 1234.5}},
		{ID: "8", Text: `A 27" pot`, MediaType: "text/plain", Fields: core.Fields{}},
	}
	const (
		header, rows = "id,title,text,price\n", "007,Tea,\"Boil, then\nwait\",1234.5\n8,,\"A 27\"\" pot\",\n"
		one          = `{"id": "007", "title": "Tea", "text": "Boil, then\nwait", "price": 1234.5}`
		two          = `{"id": 8, "text": "A 27\" pot"}`
	)
	for name, content := range map[string]string{
		"clean.csv":      header + rows,
		"titled.csv":     "Price list,,,\nName,Spring\n\n" + header + rows,
		"remark.csv":     "# One, two, three, four, five\n" + header + rows,
		"blank rows.csv": "\n,,,\n" + header + " \n" + rows + ",,,\n\n\x1a",
		"fenced.csv":     "```csv\n" + header + rows + "```\n",
		"joined.csv":     header + rows + "\ufeff" + header,
		"spaced.csv":     " ID , Title,TEXT, price,\n007, Tea, \"Boil, then\nwait\", \"1,234.50\",\n8,,A 27\" pot",
		"semicolons.CSV": "sep=;\nid;title;text;price\n007;Tea;\"Boil, then\nwait\";1.234,5\n8;;A 27\" pot;\n",
		"tabs.tsv":       "id\ttitle\ttext\tprice\n007\tTea\t\"Boil, then\nwait\"\t1234.5\n8\t\tA 27\" pot\t\n",
		"array.json":     "[" + one + "," + two + "]",
		"wrapped.json":   "\n {\"total\": 2, \"teas\": [\n" + one + ",\n" + two + "], \"next\": null}",
		"edited.json":    "```json\n// \"Teas\n{\"teas\": /*/ \"all **/ [" + one + ",\n" + two[:len(two)-1] + `, "a": NaN, "b": -Infinity,},` + "\n]}\n```",
		"edited.jsonl":   "// Teas\n" + one + "\n" + two[:len(two)-1] + `, "price": NaN}`,
		"lines.json":     one + "\n" + two,
		"lines.jsonl":    one + "\n\n" + two,
		"array.jsonl":    "[\n" + one + ",\n" + two + "\n]\n",
	} {
		got, errs := read(name, content)
		for i := range got {
			got[i].Line = 0
		}
		if len(errs) > 0 || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", name, got, errs)
		}
	}
}

func TestAReaderSaysWhatItChoseAndWhereItFailed(t *testing.T) {
	for _, c := range []struct {
		name, content string
		mapping       Mapping
		want          string
	}{
		{"a.csv", "id,x,x,\n1,2,3,\n", Mapping{}, `error: line 1: the header has the column "x" twice`},
		{"a.csv", "Report\n\nDoc ID,Body\n1,a\n", Mapping{}, "note: records, with id from \"Doc ID\", no title and text from \"Body\"\nnote: line 3 is taken as the header"},
		{"a.csv", "sku,q,a,text\n01,Why,So,t\n", Mapping{ID: "SKU", Text: []string{"q", "a"}}, "text from \"q\" + \"a\"\n2: 01||Why\n\nSo|map[text:t]"},
		{"a.csv", "id,text\n1,a\n", Mapping{Text: []string{"txet"}}, `error: line 1: it has no column "txet" with text, among "id", "text"`},
		{"a.csv", "name,town\n\nAda,Bath\n", Mapping{}, "3: record-1|Ada|Ada\n\nBath|map[town:Bath]"},
		{"a.csv", "id,text\n1,a,b\n2,c\n", Mapping{}, "error: line 2: it has 3 cells, and the header on line 1 names 2"},
		{"a.csv", "id,text\n1,a\n2,\"b\n3,c\n", Mapping{}, "error: line 3: a quoted cell has no closing quote"},
		{"a.csv", "id,text\n1,\"a\" b\n2,c\n", Mapping{}, "3: 2||c|"},
		{"a.csv", "id,x,text\n1,7\",\"a\nb\"\n2,,c\n", Mapping{}, "2: 1||a\nb|map[x:7\"]\n4: 2||c|"},
		{"a.tsv", "id\ttext\n1\t\"Hi\" she said\n", Mapping{}, `2: 1||"Hi" she said|`},
		{"a.csv", "text;n\na;1.234\n", Mapping{}, `note: line 2: "1.234" in the column "n" is not surely one number`},
		{"a.csv", "text,n\na,$5\n", Mapping{}, `note: line 2: "$5" in the column "n" is not surely one number`},
		{"a.csv", "id,text,n\nTotal,,5\n", Mapping{}, "note: line 2: a record with no title or text"},
		{"a.json", "[\n{\"text\": \"a\"},\n 7,\n{\"text\": \"b\"},\n{\"text\" 1}]", Mapping{}, "error: line 3: it is not a JSON object\n4: record-3||b|map[]\nerror: line 5: bad JSON"},
		{"a.json", "{\"rows\":\n[\n{\"text\": \"a\"}]}", Mapping{}, "3: record-1||a|"},
		{"a.json", `{"id": 1, "content": "a"}`, Mapping{}, "1: 1||a|"},

		{"package.json", `{"name": "a", "description": "b", "contributors": [{"name": "c"}]}`, Mapping{}, "whole: true"},
		{"package.json", `{"name": "a", "description": "b"}`, Mapping{Text: []string{"body"}}, "whole: true"},
		{"tsconfig.json", "{\n// Strict.\n\"strict\": true}", Mapping{}, "whole: true"},
		{"cases.json", `[{"name": "a", "input": "b"}]`, Mapping{}, "whole: true"},
		{"numbers.json", `[1, 2]`, Mapping{}, "whole: true"},
		{"log.jsonl", strings.Repeat(`{"level": "info"}`+"\n", 2*maxSampledRows), Mapping{}, "--text-column\nwhole: true"},
		{"a.csv", "kind,size\ntext,7\n", Mapping{}, "among \"kind\", \"size\"; name the column with --text-column\nwhole: true"},
	} {
		if got := describeRead(c.name, c.content, c.mapping); !strings.Contains(got, c.want) {
			t.Errorf("%q: got\n%swant\n%s", c.content, got, c.want)
		}
	}
}

func TestACellIsANumberOnlyWhenThatLosesNothing(t *testing.T) {
	for c, want := range map[cell]any{
		{"007", false}: "007", {"12E3", false}: "12E3", {"+44", false}: "+44", {"3.10.2", false}: "3.10.2",
		{"9007199254740993", false}: int64(9007199254740993), {"99999999999999999999", false}: "99999999999999999999",
		{" -2.5 ", false}: -2.5, {"1.234", false}: 1.234, {"1,234,567", false}: int64(1234567), {"TRUE", false}: true,
		{"−0.5", false}: -0.5, {"１２．５", false}: 12.5, {"12\u00a0000,5", true}: 12000.5, {"1.2345E+03", false}: 1234.5, {"(5)", false}: "(5)",
		{"1,234", false}: "1,234", {"1,5", false}: "1,5", {"1,5", true}: 1.5, {"1.234", true}: "1.234", {"2.5", true}: 2.5,
	} {
		columns := []column{{"n", c}}
		columnTypes{}.apply(row{columns: columns}, roles{})
		if got, _ := scalarOf(columns[0].value.(typed).value); got != want {
			t.Errorf("%+v: got %#v, want %#v", c, got, want)
		}
	}
}

func TestRecordsThatTheStandardLibraryWritesComeBackExactly(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 7))
	pieces := []string{"a", "é", "数", " ", ",", ";", "\t", "|", `"`, "\n", "\n\n", `\`, "//", "NaN", ",]"}
	for round := range 200 {
		rows, objects := [][]string{{"id", "text"}}, []map[string]string{}
		for i := range 1 + random.IntN(30) {
			text := "x"
			for range random.IntN(8) {
				text += pieces[random.IntN(len(pieces))]
			}
			if round == 0 && i == 0 {
				text += strings.Repeat("数", 3*maxPiece)
			}
			rows = append(rows, []string{fmt.Sprintf("%03d", i), text})
			objects = append(objects, map[string]string{"id": rows[i+1][0], "text": text})
		}
		var table bytes.Buffer
		w := csv.NewWriter(&table)
		w.Comma, w.UseCRLF = rune(delimiters[round%len(delimiters)]), round%3 == 0
		array, err := json.Marshal(objects)
		if err != nil || w.WriteAll(rows) != nil {
			t.Fatal(err, w.Error())
		}
		for name, content := range map[string]string{"a.csv": table.String(), "a.json": string(array)} {
			docs, errs := read(name, content)
			got := [][]string{rows[0]}
			for _, doc := range docs {
				got = append(got, []string{doc.ID, doc.Text})
			}
			if len(errs) > 0 || !reflect.DeepEqual(got, rows) {
				t.Fatalf("round %d, %s: %.300q gave %.50q, %v", round, name, content, got, errs)
			}
		}
	}
}

func TestTheLimitIsOnARecordAndNotOnItsFile(t *testing.T) {
	if testing.Short() {
		t.Skip("it reads 200 MiB")
	}
	third := strings.Repeat("a", MaxDocument/3)
	for name, form := range map[string][3]string{
		"a.csv":   {"text\n", "%s\n", ""},
		"a.jsonl": {"", `{"text": "%s"}` + "\n", ""},
		"a.json":  {"[", `{"text": "%s"},`, "{}]"},
	} {
		content := form[0] + strings.Repeat(fmt.Sprintf(form[1], third), 4) + fmt.Sprintf(form[1], strings.Repeat(third, 4)) + form[2]
		if docs, errs := read(name, content); len(docs) != 4 || len(errs) != 1 || !strings.Contains(errs[0].Error(), "than 32 MiB") {
			t.Errorf("%s: got %d records and %v", name, len(docs), errs)
		}
	}
}
