package format

import (
	"testing"

	"searchd/internal/testkit/check"
)

func TestJSONThatIsNoRecordsIsReadWithoutItsEscapes(t *testing.T) {
	for content, want := range map[string]string{
		`{"city": "M\u00fcnchen \ud83c\udf75"}`:    `{"city": "München 🍵"}`,
		`[{"answer": "with\r\nvinegar\tand\/or"}]`: "[{\"answer\": \"with\nvinegar\tand/or\"}]",
		`{"path": "C:\\new", "half": "\ud83c"}`:    `{"path": "C:\new", "half": "` + "\ufffd\"}",
		`{"menu": "cr&egrave;me"}`:                 `{"menu": "crème"}`,
	} {
		for _, name := range []string{"a.json", "a.jsonl", "a.geojson"} {
			docs, errs := read(name, content)
			if len(docs) != 1 || docs[0].Text != want {
				t.Errorf("%s %s: got %+v, %v; want %q", name, content, docs, errs, want)
			}
		}
	}
}

func TestARecordsMarkupGoesToTheChunkerThatReadsIt(t *testing.T) {
	for text, want := range map[string][2]string{
		"<p>Fresh cr&egrave;me</p>":          {"text/html", "<p>Fresh cr&egrave;me</p>"},
		"one<BR/>two":                        {"text/html", "one<BR/>two"},
		"<b>K</b>ettle<o:p></o:p>":           {"text/html", "<b>K</b>ettle<o:p></o:p>"},
		"cr&egrave;me &amp; th&#233; &#x41;": {"text/plain", "crème & thé A"},
		"?a=1&copy=2 &notes; AT&T;":          {"text/plain", "?a=1&copy=2 &notes; AT&T;"},
		"a List<String> in <b>bold</b>":      {"text/plain", "a List<String> in <b>bold</b>"},
		"write `<b>bold</b>`":                {"text/plain", "write `<b>bold</b>`"},
		"p < 0.05, and <a> is a tag":         {"text/plain", "p < 0.05, and <a> is a tag"},
	} {
		docs, _ := read("a.jsonl", `{"title": "Cr&egrave;me", "text": "`+text+`"}`)
		check.Equal(t, [2]string{docs[0].MediaType, docs[0].Text}, want)
		check.Equal(t, docs[0].Title, "Crème")
	}
	docs, _ := read("a.jsonl", `{"id": 1, "size": "a <b", "about": "<i>c</i>"}`)
	check.Equal(t, docs[0].Text, "a &lt;b\n<p><i>c</i>")
}

func TestACommentMayFollowATrailingComma(t *testing.T) {
	for _, comment := range []string{"// the last ]\n", "/* the last */", "/*/ ] **/ // and\n\t// more\n"} {
		docs, errs := read("a.json", `[{"text": "a", `+comment+`}, `+comment+` {"text": "b"}, `+comment+`]`)
		if len(docs) != 2 || docs[1].Text != "b" || len(errs) > 0 {
			t.Errorf("%q: got %+v, %v", comment, docs, errs)
		}
	}
}
