// Package testtext makes texts for tests and benchmarks of the code that reads words.
package testtext

import (
	"compress/gzip"
	"encoding/json"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"searchd/internal/testkit/testenv"
)

var (
	ordinary = strings.Fields(`the The a I is of it's run Running RUNS runner die dying skies sky
		possible possibility hope hoping baker baker's baker’s fin ete x y 3 10 3.10.2 1,000 e.g. max_retry
		internationalisation abcdefgh abcdefghijklmnop abcdefghijklmnopq`)
	awkward = []string{
		".", ",", ";", ":", "'", "’", "ʼ", `"`, "_", "-", "(", ")", "?", "\n", "\r\n", "\n\n", "\t", "\x00", "@", "[", "`", "{",
		". ", "  ", "\u00a0", "\u202f", "\u2003", "\u00ad", "\u200d", "\u0301", "\u0306", "\ufe0f", "\ufeff", "。",
		"Été", "e\u0301te\u0301", "ﬁn", "ＲＵＮ", "s\u212ay", "ſky", "İ", "ŉ", "ß", "ΟΔΟΣ", "и", "й", "שלום", "كَتَبَ", "ﷺ",
		"数据库", "カ", "ｶ", "ﾞ", "が", "한국", "\u1112", "\u1161", "ข่าว", "น้ำ", "हिन्दी", "٣", "½", "™", "🚀", "👍🏽", "👩‍🔬", "🇸🇪",
	}
)

// Mixed returns valid UTF-8 made of n pieces: English words, and punctuation,
// marks and scripts that are hard to break and fold, with and without spaces.
func Mixed(r *rand.Rand, n int) string {
	var b strings.Builder
	awkwardShare, spaceShare := r.Float64(), r.Float64()
	for range n {
		pieces := ordinary
		if r.Float64() < awkwardShare {
			pieces = awkward
		}
		b.WriteString(pieces[r.IntN(len(pieces))])
		if r.Float64() < spaceShare {
			b.WriteByte(' ')
		}
	}
	return b.String()
}

// Corpus returns the texts of a public collection, such as "scifact".
func Corpus(t testing.TB, name string) []string {
	t.Helper()
	file, err := os.Open(testenv.Shared(t, "data/"+name+"/corpus.jsonl.gz"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	var texts []string
	for records := json.NewDecoder(unzipped); records.More(); {
		var record struct{ Text string }
		if err := records.Decode(&record); err != nil {
			t.Fatal(err)
		}
		texts = append(texts, record.Text)
	}
	return texts
}
