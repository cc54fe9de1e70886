package format

import (
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"

	"searchd/internal/testkit/check"
)

// decoded returns a file's text, and how many of its notes name --encoding.
func decoded(t *testing.T, name, content, named string) (text string, guesses int) {
	t.Helper()
	var e Encoding
	check.NoError(t, e.UnmarshalText([]byte(named)))
	for doc, err := range Of(name).In(e).Read(t.Context(), strings.NewReader(content)) {
		check.NoError(t, err)
		text += doc.Text
		guesses += len(slices.DeleteFunc(doc.Notes, func(note string) bool { return !strings.Contains(note, "--encoding") }))
	}
	return text, guesses
}

func TestAnEncodingThatIsMarkedDeclaredOrNamedIsNoGuess(t *testing.T) {
	long := strings.Repeat("plain words\n", headBytes/10)
	for what, c := range map[string]struct{ name, content, named, want string }{
		"meta charset":         {"a.html", encoded(t, charmap.Windows1250, `<meta charset="windows-1250">łyżka`), "", "łyżka"},
		"http-equiv":           {"a.htm", encoded(t, charmap.KOI8R, `<META HTTP-EQUIV=Content-Type CONTENT="text/html; charset=KOI8-R">чайник`), "", "чайник"},
		"a late meta":          {"a.html", encoded(t, japanese.ShiftJIS, "<title>茶</title><!--"+long[:5000]+"--><meta charset=sjis>東京"), "", "東京"},
		"Latin-1, declared":    {"a.html", "<meta charset=iso-8859-1>caf\xe9", "", "café"},
		"XML":                  {"a.xml", encoded(t, charmap.ISO8859_2, `<?xml version="1.0" encoding="ISO-8859-2"?>łyżka`), "", "łyżka"},
		"declared over named":  {"a.html", encoded(t, charmap.Windows1250, "<meta charset=cp1250>łyżka"), "koi8-r", "łyżka"},
		"UTF-8 over declared":  {"a.html", "<meta charset=iso-8859-1>łyżka", "", "łyżka"},
		"UTF-8 over named":     {"a.txt", "łyżka", "windows-1250", "łyżka"},
		"a mark over named":    {"a.txt", encoded(t, unicode.UTF16(unicode.BigEndian, unicode.UseBOM), "łyżka"), "gbk", "łyżka"},
		"named":                {"a.txt", encoded(t, charmap.Windows1251, "Привет"), "windows-1251", "Привет"},
		"named, for records":   {"a.csv", encoded(t, simplifiedchinese.GBK, "text\n联通\n茶壶\n"), "GBK", "联通茶壶"},
		"named, from DOS":      {"a.txt", encoded(t, charmap.CodePage850, "Größe"), "cp850", "Größe"},
		"named, in seven bits": {"a.txt", encoded(t, japanese.ISO2022JP, "東京"), "iso-2022-jp", "東京"},
		"named, and wide":      {"a.txt", encoded(t, unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), "чай и сахар"), "utf-16le", "чай и сахар"},
		"ASCII beside wide":    {"a.txt", "tea", "utf-16le", "tea"},
		"named, far on":        {"a.txt", encoded(t, charmap.Windows1250, long+"łyżka"), "windows-1250", "łyżka"},
		"UTF-8, far on":        {"a.txt", long + "łyżka", "", "łyżka"},
		"UTF-8, cut mid-rune":  {"a.txt", strings.Repeat("茶", headBytes/2), "windows-1250", "茶茶"},
	} {
		text, guesses := decoded(t, c.name, c.content, c.named)
		if !strings.HasSuffix(text, c.want) || guesses > 0 {
			t.Errorf("%s: got %q with %d guesses, want %q", what, text[max(len(text)-40, 0):], guesses, c.want)
		}
	}
}

func TestAFileThatHadToBeGuessedGetsOneNote(t *testing.T) {
	for what, file := range map[string][2]string{
		"Polish":             {"a.txt", encoded(t, charmap.Windows1250, "łyżka")},
		"Russian":            {"a.md", encoded(t, charmap.Windows1251, "Привет, как дела")},
		"a false UTF-8":      {"a.html", "<meta charset=utf-8>caf\xe9"},
		"an unknown charset": {"a.html", "<meta charset=klingon>caf\xe9"},
		"a quoted meta":      {"a.txt", "<meta charset=koi8-r>caf\xe9"},
		"UTF-16":             {"a.txt", "t\x00e\x00a\x00"},
		"late records":       {"a.csv", "text\n" + strings.Repeat("tea\n", 10_000) + "caf\xe9\nth\xe9\n"},
	} {
		if _, guesses := decoded(t, file[0], file[1], ""); guesses != 1 {
			t.Errorf("%s has %d notes", what, guesses)
		}
	}
}

func TestAnUnknownEncodingIsRefused(t *testing.T) {
	if err := new(Encoding).UnmarshalText([]byte("klingon")); err == nil || !strings.Contains(err.Error(), "such as windows-1250") {
		t.Errorf("got %v", err)
	}
}
