package modeltest

import (
	"compress/gzip"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"searchd/internal/testkit/check"
	"searchd/internal/testkit/testenv"
)

// ShortTexts is how many of the OddTexts are short.
const ShortTexts = 23

// OddTexts have what tokenisers trip on. The short ones come first.
var OddTexts = []string{
	"", " ", "\t\r\n", "Hello, world!", "don't re-index e.g. 3.14 $5 a+b=c `x` ~y|z^",
	"Crème brûlée, naïve café; Ångström, ǅ, ß, ẞ, ﬁn", "cre\u0300me \u0301alone a\u0316\u0301\u0328b", "İstanbul ISPARTA ıİ", "ΟΔΟΣ Σίσυφος ΐ",
	"Привет, ЁЖИК й", "北京欢迎你。東京タワーへ、ガギグ！", "한국어 텍스트 각", "\uf900\U0002f800 \U0002b820 ＡＢＣ１２３", "مَرْحَبًا بالعالم، שָׁלוֹם", "नमस्ते क़ि ภาษาไทยน้ำ",
	"🙂 I ❤\ufe0f Go👩\u200d💻!🇩🇪", "a\x00b\x01c\x7fd\u0085e\u200bf\u00adg\ufeffh\ufffdi\ue000j\vk\fl", "a\u00a0b\u2028c\u3000d\u2003e", "x≠y ≮ ; ` ΅ “quoted” … — ¿qué?",
	"[CLS] a[SEP]b [MASK] [mask] [UNK][PAD] [unused1] [SEP [[SEP]] [S\u200bEP]", "##ing ## #tag",
	"<s> a</s>b <mask>  <pad> x <UNK> <unk>▁y▁▁z |||IP_ADDRESS|||", "  it's  we'll 'RE\n\n\tx   y" + strings.Repeat(" ", 30) + "z \r\n ½²Ⅳ ｶﾞ ™\u0301 ㈱ ",
	strings.Repeat("a", 100), strings.Repeat("a", 101), strings.Repeat("é", 100), strings.Repeat("я", 101), strings.Repeat("ab", 2000) + " end",
	strings.Repeat("a\u0301\u200b", 100), strings.Repeat("word ", 253), strings.Repeat("word ", 254), strings.Repeat("word ", 253) + "unbelievably",
	strings.Repeat("Longer than the window, by far. ", 200),
}

// Sample returns the first documents of a collection of the shared data.
func Sample(t testing.TB, collection string, count int) (texts []string) {
	f, err := os.Open(testenv.Shared(t, "data/"+collection+"/corpus.jsonl.gz"))
	check.NoError(t, err)
	defer f.Close()
	unzipped, err := gzip.NewReader(f)
	check.NoError(t, err)
	for lines := json.NewDecoder(unzipped); lines.More() && len(texts) < count; {
		var doc struct{ Title, Text string }
		check.NoError(t, lines.Decode(&doc))
		texts = append(texts, doc.Title+"\n"+doc.Text)
	}
	return texts
}

// VariedTexts are the OddTexts, and so many documents of each collection.
func VariedTexts(t testing.TB, each int) []string {
	texts := slices.Clone(OddTexts)
	for _, collection := range []string{"scifact", "cranfield", "xquad-en", "xquad-de", "xquad-th", "xquad-zh"} {
		texts = append(texts, Sample(t, collection, each)...)
	}
	return texts
}
