package core

import (
	"context"
	"strings"
	"testing"
)

func TestTextIsFoundAsPeopleTypeIt(t *testing.T) {
	r := newFixture(t, tempStore(t), Options{})
	var upserts []Upsert
	for source, text := range map[string]string{
		"zh": "数据库管理系统", "ja": "東京でラーメンを食べた", "ko": "PostgreSQL은 책을 데이터베이스에",
		"coffee": "ฉันชอบกาแฟร้อน", "news": "ข่าว", "tiger": "เสือ", "hi": "कुल", "folded": "ÞORP ΟΔΟΣ STRASSE",
		"snake": "set max_retry_count high", "prose": "count the max retry", "camel": "a JavaScript engine in HTTPServer",
		"lower": "javascript engine", "ten": "3.10.2", "two": "3.2.10", "tag": "v4.5.6", "baker": "baker's",
	} {
		upserts = append(upserts, Upsert{Source: source, Sections: []Section{{ID: "s", Chunks: []Chunk{{Text: text}}}}})
	}
	r.commit(Batch{Ops: puts(upserts...)})
	for q, want := range map[string]string{
		"管理": "zh", "库": "zh", `"库管理"`: "zh", `"理管"`: "", `"数据 库"`: "zh", "库 -管理": "", "库 -理管": "zh",
		"ラーメン": "ja", "ﾗｰﾒﾝ": "ja", "メロン": "", "postgresql": "ko", "책은": "ko", `"베이스"`: "ko",
		"กาแฟ": "coffee", `"ชอบกาแฟ"`: "coffee", "ข่าว": "news", "ข้าว": "", "เสื้อ": "", "कुल": "hi", "कल": "",
		"þorp": "folded", "οδος": "folded", "straße": "folded", "baker’s": "baker",
		"retry": "prose snake", "max_retry_count": "snake prose", "+max_retry_count": "snake", "max -max_retry_count": "prose",
		`"set max_retry_count high"`: "snake", `"retry count high"`: "snake", "server": "camel",
		`"JavaScript engine"`: "lower camel", `"javascript engine"`: "lower camel",
		"3.10.2": "ten", "3.10": "ten", "4.5.6": "tag",
	} {
		if got := strings.ReplaceAll(r.found(Query{Q: q, Syntax: Web}), "#s", ""); got != want {
			t.Errorf("%s finds %q, want %q", q, got, want)
		}
	}
}

// emptyChunker finds no section, as a real one does in blank text.
type emptyChunker struct{ *linePlugins }

func (p emptyChunker) Chunker(string, string) (Chunker, error)          { return p, nil }
func (p emptyChunker) Chunk(context.Context, Document) (Chunked, error) { return Chunked{}, nil }

func TestTitleWithoutTextIsFound(t *testing.T) {
	lines, options := newLinePlugins()
	options.Plugins = emptyChunker{lines}
	r := newFixture(t, tempStore(t), options)
	r.put(Upsert{Source: "titled", Title: "Zebra", Text: new("")})
	r.put(Upsert{Source: "empty", DefaultTitle: "Zebra", Text: new("")})
	r.equal(r.found(Query{Q: "zebra"}), "titled#title")
}
