package main

import (
	"bytes"
	"errors"
	"strings"
	"testing"

	"searchd/plugins/sdk"
)

const prologue = `{\rtf1\ansi\ansicpg1250\deff0{\fonttbl{\f0 Light (Headings);}{\f1\fcharset204{\*\panose 02}Cyr;}{\f2\fcharset128 J;}{\f3\fcharset2 Symbol;}
{\f4\fcharset2 Wingdings;}{\f5\fcharset0 Symbola;}{\f6\fcharset134 C;}}{\colortbl;\red0\green0\blue0;}
{\stylesheet{Normal;}{\s1\b heading 1;}{\*\cs9 heading 3;}{\s2\outlinelevel1 Kapitel;}{\s3 Quote;}}`

func try(content string) (sdk.FileResult, error) {
	return sdk.TryReader(read, sdk.FileTrial{Content: []byte(content)})
}

func mustRead(t *testing.T, content string) sdk.ResultDocument {
	t.Helper()
	result, err := try(content)
	if err != nil {
		t.Fatal(err)
	}
	if len(result.Notes) > 0 {
		t.Errorf("the notes are %q", result.Notes)
	}
	return result.Documents[0]
}

func TestTextIsWhatAWordProcessorShows(t *testing.T) {
	for name, c := range map[string]struct{ body, text string }{
		"paragraphs and lines":    {"one\\par\r\nt\r\nwo\\line three\\\nfour", "one\n\ntwo\nthree\n\nfour"},
		"formatting in a word":    {`s{\b po}\i on\i0  fork`, "spoon fork"},
		"special characters":      {`\ldblquote a\~b\emdash c\-d\_e\rdblquote \tab \{\\\}`, "“a b—cd-e”\t{\\}"},
		"the document's page":     {`\'b3y\'bfka`, "łyżka"},
		"a font's charset":        {`{\f1\'ec\'e8\'f0} \'b3 \f5\'b3\plain\'b3`, "мир ł ³ł"},
		"double bytes":            {"\\f2\\'93\r\n\\'fa\\'96\\{\\'83\\\\\\'83e \\f6\\'c4\\'e3", "日本ソテ 你"},
		"a font for double bytes": {`\loch\f5\dbch\af2\loch a\dbch\'93\'fa\hich\'e9`, "a日é"},
		"raw bytes":               {"\xb3y\xbfka", "łyżka"},
		"raw UTF-8":               {`łyż\'bfka`, "łyżżka"},
		"Unicode":                 {`\u322?y{\uc2\u26085\'93\'fa}\u380 zk\uc0\u97 !`, "ły日żka!"},
		"a surrogate pair":        {`\u-10180?\u-8399?`, "🌱"},
		"a missing fallback":      {`\u322\u380\par a`, "łż\n\na"},
		"symbol fonts":            {`{\f3 ab\u-3993?}{\f4 J}x`, "αβγ x"},
		"binary data":             {`a{\pict\bin3 }}\}b\bin1 {c`, "abc"},
		"skipped destinations":    {`{\header h}{\footerf f}{\*\new {x}}{\info{\author y}}a{\xe{i}}{\pict ff}`, "a"},
		"hidden and deleted":      {`a{\v b}\v c\v0 d{\deleted e}{\revised f}`, "adf"},
		"a field":                 {`{\field{\*\fldinst{HYPERLINK "x"}}{\fldrslt{link}}}`, "link"},
		"ruby":                    {`{\field{\*\fldinst EQ \\* jc2 \\o\\ad(\\s\\up 9(reading),word)}{\fldrslt}}`, "word"},
		"an object":               {`{\object{\*\objdata 00}{\result shown}}`, "shown"},
		"two versions":            {`{\upr{?}{\*\ud{\u322?}}}`, "ł"},
		"an equation":             {`{\mmath{\*\moMath{\mf{\mfPr{\mtype lin}}{\mnum a}{\mden b}}}{\mmathPict{\pict 00}}}`, "a b"},
		"a list":                  {`{\listtext\pard\plain 1.\tab}one\par`, "1.\tone"},
		"a footnote":              {`A word{\super\chftn}{\*\footnote\pard{\super\chftn}Note.\par More.} goes on.\par Next`, "A word goes on.\n\nNote.\n\nMore.\n\nNext"},
		"a footnote's own mark":   {`word{\super a{\footnote{\super a}Note}} on`, "word on\n\na Note"},
		"raised text":             {`word{\super 12}on 1{\super st} m{\super 2}{\super\chftn{\footnote n}}`, "word 12 on 1st m 2\n\nn"},
		"a text box":              {`one {\shp{\*\shpinst{\sp{\sn a}{\sv 1}}{\shptxt\s1 box\par}}{\shprslt box}}two`, "one two\n\nbox"},
		"a table":                 {`\trowd\intbl a\par b\cell\cell c\cell\row\intbl d\cell e\cell\row\pard after`, "a b | c\nd | e\n\nafter"},
		"a table in a table":      {`\intbl a\cell b\nestcell c\nestcell{\*\nesttableprops\nestrow}{\nonesttables\par}\cell\row`, "a | b | c"},
		"headings":                {`\s1 A\par\pard\s2 B\par\pard\outlinelevel2 C\par\pard\s3 d\par\pard\s1\outlinelevel9 e`, "# A\n\n## B\n\n### C\n\nd\n\ne"},
		"a hash is no heading":    {`# a`, " # a"},
		"a brace too many":        {`a}\par b`, "a\n\nb"},
	} {
		t.Run(name, func(t *testing.T) {
			if got := mustRead(t, prologue+c.body+"}\r\n\x00").Text; got != c.text+"\n\n" {
				t.Errorf("the text is %q, want %q", got, c.text)
			}
		})
	}
}

func TestTheTitleComesFromTheProperties(t *testing.T) {
	if got := mustRead(t, "\ufeff\n"+prologue+`{\info{\title \'a3ad}{\author A}}text}`).Title; got != "Ład" {
		t.Errorf("the title is %q", got)
	}
}

func TestDoubtsAreNoted(t *testing.T) {
	for content, want := range map[string]string{`{\rtf1\ansicpg57002 \'e9}`: "code page 57002", `{\rtf1\ansicpg932 \'93}`: "letters are lost", `{\rtf1 a} b`: "after the brace"} {
		if result, _ := try(content); !strings.Contains(strings.Join(result.Notes, "\n"), want) {
			t.Errorf("%s has the notes %q, want %q", content, result.Notes, want)
		}
	}
}

func TestAFileCutAnywhereIsDamaged(t *testing.T) {
	whole := prologue + `a\u322?\'b3{\pict\bin2 xx}{\upr{a}{\*\ud b}}}`
	for end := len(signature); end < len(whole); end++ {
		if _, err := try(whole[:end]); !errors.Is(err, errCutShort) {
			t.Errorf("%q gives %v", whole[:end], err)
		}
	}
}

func TestOtherFilesAreDeclined(t *testing.T) {
	for _, content := range []string{"", "plain words", `{"rtf": 1}`} {
		if _, err := try(content); !errors.Is(err, sdk.ErrDeclined) {
			t.Errorf("%q gives %v", content, err)
		}
	}
}

func TestLimitsHoldOnBothSides(t *testing.T) {
	for want, file := range map[error]func(over int) []byte{
		errTooDeep: func(over int) []byte {
			return []byte(signature + strings.Repeat("{", maxDepth-1+over) + strings.Repeat("}", maxDepth+over))
		},
		errTooLong: func(over int) []byte {
			return []byte(signature + " " + strings.Repeat("x", maxText-blockBytes+over) + "}")
		},
	} {
		if _, err := try(string(file(0))); err != nil {
			t.Errorf("at the limit: %v", err)
		}
		if _, err := try(string(file(1))); !errors.Is(err, want) {
			t.Errorf("over the limit: %v, want %v", err, want)
		}
	}
}

func TestTheSizeOfAFileIsLimited(t *testing.T) {
	content := make([]byte, maxFile+1)
	copy(content, signature+"}")
	if _, err := sdk.TryReader(read, sdk.FileTrial{Content: content[:maxFile]}); err != nil {
		t.Errorf("at the limit: %v", err)
	}
	if _, err := sdk.TryReader(read, sdk.FileTrial{Content: content}); !errors.Is(err, errTooLarge) {
		t.Errorf("over the limit: %v", err)
	}
}

func FuzzTextHasNoControlCharacters(f *testing.F) {
	f.Add(prologue + `\s1 a\u-10180?{\super 1}{\footnote b\par}\intbl\f2\'93\'fa\cell\row{\upr{a}{\*\ud b}}{\*\fldinst EQ}\bin1 x}`)
	f.Fuzz(func(t *testing.T, content string) {
		result, _ := try(content)
		for _, d := range result.Documents {
			if strings.ContainsFunc(d.Text, func(r rune) bool { return r < ' ' && r != '\n' && r != '\t' }) {
				t.Errorf("the text is %q", d.Text)
			}
		}
	})
}

func BenchmarkRead(b *testing.B) {
	run := `\pard\plain\s3\ql\sa180{\rtlch\fcs1\af0\ltrch\fcs0\insrsid123 Some words of a paragraph, with a caf\'e9 and a \u322?y\u380?ka in it.}\par` + "\n"
	content := bytes.Join([][]byte{[]byte(prologue), bytes.Repeat([]byte(run), 10_000), []byte("}")}, nil)
	b.SetBytes(int64(len(content)))
	for b.Loop() {
		if _, err := sdk.TryReader(read, sdk.FileTrial{Content: content}); err != nil {
			b.Fatal(err)
		}
	}
}
