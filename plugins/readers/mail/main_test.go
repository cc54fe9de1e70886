package main

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	xunicode "golang.org/x/text/encoding/unicode"

	"searchd/plugins/sdk"
)

const (
	mailboxType = "application/mbox"
	envelope    = "From ann@example.org Mon Mar  2 10:00:00 2026\n"
)

func try(mediaType, content string) (sdk.FileResult, error) {
	return sdk.TryReader(read, sdk.FileTrial{Content: []byte(content), MediaType: mediaType})
}

func mustRead(t *testing.T, mediaType, content string) sdk.FileResult {
	t.Helper()
	result, err := try(mediaType, content)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// readMessage returns the one document of an .eml, and its notes.
func readMessage(t *testing.T, content string) (sdk.ResultDocument, string) {
	t.Helper()
	result := mustRead(t, messageType, content)
	if len(result.Documents) != 1 {
		t.Fatalf("%d documents", len(result.Documents))
	}
	return result.Documents[0], strings.Join(result.Notes, "\n")
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %#v, want %#v", what, got, want)
	}
}

// noted checks that the notes contain the words, or that there are none if those are empty.
func noted(t *testing.T, notes, words string) {
	t.Helper()
	if !strings.Contains(notes, words) || words == "" && notes != "" {
		t.Errorf("the notes are %q, want %q", notes, words)
	}
}

// multipart makes one whose boundary is its subtype.
func multipart(subtype string, parts ...string) string {
	delimiter := "\n--" + subtype
	return "Content-Type: multipart/" + subtype + "; boundary=" + subtype + "\n" + delimiter + "\n" + strings.Join(parts, delimiter+"\n") + delimiter + "--\n"
}

func typed(contentType, body string) string { return "Content-Type: " + contentType + "\n\n" + body }

func encoded(encoding, body string) string {
	return "Content-Transfer-Encoding: " + encoding + "\n\n" + body
}

func toBase64(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }

func TestTextIsDecoded(t *testing.T) {
	for name, c := range map[string]struct{ mail, text, note string }{
		"Latin-2":                     {typed("text/plain; charset=ISO-8859-2", "\xb3y\xbfka"), "łyżka", ""},
		"Latin-1 that is 1252":        {typed(`text/plain; charset="iso-8859-1"`, "\x93caf\xe9\x94"), "“café”", ""},
		"a comment after the charset": {typed("text/plain; charset=koi8-r (Cyrillic)", "\xcd\xc9\xd2"), "мир", ""},
		"no semicolon":                {typed("TEXT/PLAIN charset=cp850", "caf\x82"), "café", ""},
		"ISO-2022-JP":                 {typed("text/plain; charset=iso-2022-jp", "\x1b$BF|K\\\x1b(B"), "日本", ""},
		"UTF-16":                      {typed("text/plain; charset=utf-16", "\xfe\xff\x01\x42\x00y"), "ły", ""},
		"undeclared UTF-8":            {"Subject: s\n\nłyżka", "łyżka", ""},
		"undeclared 1252":             {"Subject: s\n\ncaf\xe9", "café", "Windows-1252"},
		"UTF-8 said to be Latin-1":    {typed("text/plain; charset=latin1", "café"), "café", "but is UTF-8"},
		"UTF-8 said to be GBK":        {typed("text/plain; charset=gb2312", "今天天气很好"), "今天天气很好", "but is UTF-8"},
		"an unknown charset":          {typed("text/plain; charset=x-lost", "caf\xe9"), "café", `"x-lost" is unknown`},
		"HTML that names its charset": {typed("text/html", "<meta charset=iso-8859-2>\xb3"), "<meta charset=iso-8859-2>ł", ""},
		"quoted-printable":            {encoded("Quoted-Printable", "caf=C3=\n=A9 1=2"), "café 1=2", ""},
		"a very long quoted line":     {encoded("quoted-printable", strings.Repeat("=C3=A9", 2000)+"=\n!"), strings.Repeat("é", 2000) + "!", ""},
		"a control in a quoted line":  {encoded("quoted-printable", "a\x01b=3D\nc"), "a\x01b=\nc", ""},
		"base64":                      {encoded("base64", toBase64("one\r\ntwo")), "one\ntwo", ""},
		"base64 without padding":      {encoded("base64", "Y2Fmw6k"), "café", "damaged"},
		"base64 in padded pieces":     {encoded("base64", "YQ==\nYg==\n"), "ab", "damaged"},
		"base64 with a list's footer": {encoded("base64", "YQ==\n-- \nthe list"), "a\n--\nthe list", "damaged"},
		"an unknown encoding":         {encoded("8-bits", "words"), "words", `"8-bits"`},
		"flowed":                      {typed("text/plain; format=flowed", "a \nb\n> c \n> d \n>> e\n From f \n-- \ng"), "a b\n> c d \n>> e\nFrom f \n-- \ng", ""},
		"flowed with delsp":           {typed("text/plain; format=Flowed; DelSp=Yes", "spo \non  \nfork"), "spoon fork", ""},
		"no blank line before it":     {"Subject: s\nthe body\n\nmore", "the body\n\nmore", ""},
		"a broken line in the header": {"Subject: s\nstray line\nContent-Transfer-Encoding: base64\n\nYQ==", "a", ""},
		"no text":                     {"Subject: only this\n", "only this", ""},
		"a quoted From in a message":  {"Subject: s\n\n>From here", ">From here", ""},

		"parts in order":           {multipart("mixed", "\none", typed("text/plain", "two")), "one\n\ntwo", ""},
		"the plain alternative":    {multipart("alternative", typed("text/html", "<p>rich"), "\nplain"), "plain", ""},
		"an empty alternative":     {multipart("alternative", "\n \n", typed("text/html", "<p>rich")), "<p>rich", ""},
		"a part without a header":  {multipart("mixed", "just words", "\ntwo"), "just words\n\ntwo", ""},
		"one boundary in another":  {multipart("a", multipart("a-b", "\none"), "\ntwo"), "one\n\ntwo", ""},
		"a last part without end":  {typed("multipart/mixed; boundary=b", "--b\n\none\n--b\n\ntw"), "one\n\ntw", "cut short"},
		"a wrong boundary":         {typed("multipart/mixed; boundary=x", "--b\nContent-Type: text/plain\n\none\n--b--"), "one", ""},
		"no boundary at all":       {typed("multipart/mixed", "words"), "words", "boundary"},
		"an unquoted odd boundary": {typed("multipart/mixed; boundary==_a/b", "--=_a/b \r\n\r\none\n--=_a/b--"), "one", ""},

		"PGP/MIME":   {"Subject: secret\n" + multipart("encrypted", typed("application/octet-stream", "hQEM")), "secret", "encrypted"},
		"S/MIME":     {"Subject: secret\n" + typed("application/x-pkcs7-mime; name=smime.p7m", "MIAG"), "secret", "encrypted"},
		"inline PGP": {"Subject: secret\n\n-----BEGIN PGP MESSAGE-----\n\nhQEM\n-----END PGP MESSAGE-----\n", "secret", "encrypted"},
	} {
		t.Run(name, func(t *testing.T) {
			d, notes := readMessage(t, c.mail)
			equal(t, "the text", d.Text, c.text)
			equal(t, "the number of attachments", len(d.Attachments), 0)
			noted(t, notes, c.note)
		})
	}
}

func TestPlainAndHTMLPartsAreJoinedAsHTML(t *testing.T) {
	d, _ := readMessage(t, multipart("mixed", "\na < b", typed("text/html", "<main>rich</main>")))
	equal(t, "the type", d.MediaType, htmlType)
	equal(t, "the text", d.Text, "<pre>a &lt; b</pre>\n<div>rich</div>"+closeHTML)
}

func TestAnEmptyPageIsFoundByItsSubject(t *testing.T) {
	const empty = "<html><STYLE>p > a {}</STYLE><!-- a > b --><p>&nbsp;</p>"
	for page, want := range map[string]bool{empty: true, empty + "words": false} {
		d, _ := readMessage(t, "Subject: the plan\n"+typed("text/html", page))
		equal(t, "whether the subject is in "+page, strings.Contains(d.Text, "the plan"), want)
	}
}

func TestSubjectsAreDecoded(t *testing.T) {
	for field, want := range map[string]string{
		"=?utf-8?Q?caf=C3=A9_au?= lait":              "café au lait",
		"=?utf-8?B?Y2Fm?=\n =?UTF-8?b?w6k?=":         "café",
		"=?shift_jis?B?kw==?= =?shift_jis?B?+pZ7?=":  "日本",
		"=?latin1?q?=E9?= =?iso-8859-2*pl?q?=B3?= x": "éł x",
		"Re:=?utf-8?q?two words?=":                   "Re:two words",
		"what =? is ?= this":                         "what =? is ?= this",
		"привет":                                     "привет",
		"\xcd\xc9\xd2":                               "мир",
		"folded\n\tline":                             "folded line",
	} {
		d, _ := readMessage(t, "Subject: "+field+"\n"+typed("text/plain; charset=koi8-r", "text"))
		equal(t, field, d.Title, want)
	}
}

func TestAddressesBecomeFields(t *testing.T) {
	for header, want := range map[string]map[string]string{
		`From: "Lee, Ann" <Ann@Example.ORG>`:                 {"from": "ann@example.org", "from_name": "Lee, Ann"},
		"From: =?iso-8859-2?q?=A3ucja?= <l@x.pl>":            {"from": "l@x.pl", "from_name": "Łucja"},
		`From: "=?utf-8?q?Zo=C3=AB?=" <z@x.org>`:             {"from": "z@x.org", "from_name": "Zoë"},
		"From: =?utf-8?q?Zo=C3=AB_J._Ray?= <z@x.org>":        {"from": "z@x.org", "from_name": "Zoë J. Ray"},
		"To: =?utf-8?q?a=07b?= <a@x>":                        {"to": `["a@x"]`, "to_names": `["a b"]`},
		"From: ann@x.org (Ann Lee)":                          {"from": "ann@x.org", "from_name": "Ann Lee"},
		"From: ann at x.org (Ann Lee)":                       {"from": "ann@x.org", "from_name": "Ann Lee"},
		"From: Lee, Ann <ann@x.org>":                         {"from": "ann@x.org", "from_name": "Lee, Ann"},
		"To: Ann <a@x.org>, B@x.org\nTo: a@x.org\nCc: c@x":   {"to": `["a@x.org","b@x.org"]`, "to_names": `["Ann"]`, "cc": `["c@x"]`},
		"Cc: Ann [IT] <a@x.org>; Bo<b@x.org>":                {"cc": `["a@x.org","b@x.org"]`, "cc_names": `["Ann [IT]","Bo"]`},
		"To: team: Ann <a@x.org>;\nCc: undisclosed-people:;": {"to": `["a@x.org"]`, "to_names": `["Ann"]`},
	} {
		if d, _ := readMessage(t, header+"\n\ntext"); !maps.Equal(d.Fields, want) {
			t.Errorf("%q gives %q, want %q", header, d.Fields, want)
		}
	}
}

func TestDatesAreInUTC(t *testing.T) {
	for field, want := range map[string]string{
		"Mon, 2 Mar 2026 10:00:00 +0530 (IST)": "2026-03-02T04:30:00Z",
		"2 Mar 26 23:00 EST":                   "2026-03-03T04:00:00Z",
		"Tue, 02 Mar 99 1:2:3 -0100 CET":       "1999-03-02T02:02:03Z",
		"Mon Mar  2 10:00:00 2026":             "2026-03-02T10:00:00Z",
		"Mon Mar 02 10:00:00 +0100 2026":       "2026-03-02T09:00:00Z",
		"Monday, March 2nd, 2026 1:15 PM":      "2026-03-02T13:15:00Z",
		"2 March 2026 12:15AM GMT+1":           "2026-03-01T23:15:00Z",
		"2026-03-02T10:00:00.25+01:00":         "2026-03-02T09:00:00Z",
		"2026-03-02 10:00:00":                  "2026-03-02T10:00:00Z",
		"02-Oct-2026 10.30.00":                 "2026-10-02T10:30:00Z",
		"2.3.2026":                             "2026-03-02T00:00:00Z",
		"31 Feb 2026 10:00":                    "",
		"2 Mar":                                "",
		"yesterday":                            "",
	} {
		equal(t, field, parseDate(field), want)
	}
}

func TestTheEnvelopeGivesAMissingDate(t *testing.T) {
	d, _ := readMessage(t, envelope+"Date: never\n\ntext")
	equal(t, "the time", d.At, "2026-03-02T10:00:00Z")
	equal(t, "the id", d.ID, "")
}

func TestAttachmentsAreNamedAndReadable(t *testing.T) {
	const disposition = "Content-Disposition: "
	for name, c := range map[string]struct{ part, name, content string }{
		"base64":            {disposition + "attachment; filename=a b.bin\n" + encoded("base64", "AP8K"), "a b.bin", "\x00\xff\n"},
		"RFC 2231":          {disposition + "attachment; filename*0*=iso-8859-2''%B3y; filename*1=z; filename*2*=%2Etxt\n\nx", "łyz.txt", "x"},
		"an encoded word":   {typed(`application/pdf; name="=?utf-8?b?w6kucGRm?="`, "x"), "é.pdf", "x"},
		"a path":            {typed(`application/pdf; name="C:\docs\plan.pdf"`, "x"), "plan.pdf", "x"},
		"a long name":       {typed("a/b; name="+strings.Repeat("x", maxName)+".txt", "x"), strings.Repeat("x", maxName-4) + ".txt", "x"},
		"no name":           {typed("application/pdf", "x"), "attachment.pdf", "x"},
		"no extension":      {typed(`application/pdf; name="plan 1.2"`, "x"), "plan 1.2.pdf", "x"},
		"a charset":         {typed("text/csv; charset=windows-1250", "\xb3"), "attachment.csv", "ł"},
		"a page's charset":  {typed("text/html; charset=windows-1250; name=a.html", "<p>\xb3"), "a.html", "\ufeff<p>ł"},
		"a charset in vain": {typed("text/plain; charset=latin1; name=a.zip", "PK\x00\xff"), "a.zip", "PK\x00\xff"},
		"a message":         {typed("message/rfc822", "Subject: s\n\nx"), "message.eml", "Subject: s\n\nx"},
		"a named message":   {typed(`message/rfc822; name="1/2 of x.org"`, "x"), "1-2 of x.org.eml", "x"},
		"a digest":          {multipart("digest", "\nSubject: s"), "message.eml", "Subject: s"},
		"a picture":         {disposition + "attachment\n" + typed("image/png; name=a.png", "x"), "a.png", "x"},
		"in an alternative": {multipart("alternative", "\nplain", multipart("related", typed("text/html", "rich"), typed("application/pdf", "x"))), "attachment.pdf", "x"},
	} {
		t.Run(name, func(t *testing.T) {
			d, _ := readMessage(t, multipart("mixed", "\ntext", c.part))
			if len(d.Attachments) != 1 {
				t.Fatalf("%d attachments", len(d.Attachments))
			}
			equal(t, "the name", d.Attachments[0].Name, c.name)
			equal(t, "the content", string(d.Attachments[0].Content), c.content)
		})
	}
}

func TestSignaturesAndLayoutAreNoAttachments(t *testing.T) {
	d, _ := readMessage(t, multipart("mixed", "\ntext", typed("application/pgp-signature; name=signature.asc", "x"), typed("image/png", "x"),
		"Content-Disposition: inline\n"+typed("image/png; name=a.png", "x"), "Content-ID: <a>\n"+typed("image/png; name=b.png", "x")))
	equal(t, "the number of attachments", len(d.Attachments), 0)
}

func TestWaysOfSavingChangeNothing(t *testing.T) {
	clean := "Subject: café\n" + multipart("mixed", "\none\ntwo")
	wide, _ := xunicode.UTF16(xunicode.LittleEndian, xunicode.UseBOM).NewEncoder().String(clean)
	for name, saved := range map[string]string{
		"CRLF": strings.ReplaceAll(clean, "\n", "\r\n"), "CR": strings.ReplaceAll(clean, "\n", "\r"),
		"a mark": byteOrderMark + clean, "UTF-16": wide, "blank lines": "\n\n" + clean, "an envelope": envelope + clean,
	} {
		d, notes := readMessage(t, saved)
		equal(t, name+": the title", d.Title, "café")
		equal(t, name+": the text", d.Text, "one\ntwo")
		noted(t, notes, "")
	}
}

func TestWhatIsNotMailIsRefusedOrDeclined(t *testing.T) {
	for content, want := range map[string]error{
		"A list\nof things\n": sdk.ErrDeclined, "From here we go on.\nNote: soon\n": sdk.ErrDeclined, "\xd0\xcf\x11\xe0\x00\x00": errNotMail,
	} {
		for _, mediaType := range []string{messageType, mailboxType} {
			if _, err := try(mediaType, content); !errors.Is(err, want) {
				t.Errorf("%q as %s gives %v, want %v", content, mediaType, err, want)
			}
		}
	}
}

func TestLimitsAreNamedOnlyWhenPassed(t *testing.T) {
	for name, c := range map[string]struct {
		limit int
		mail  func(n int) string
	}{
		"nest deeper": {maxDepth, func(n int) string {
			inner := "\ninner"
			for i := range n - 1 {
				inner = multipart(fmt.Sprint("b", i), inner)
			}
			return multipart("mixed", inner, "\nkept")
		}},
		"more parts": {maxParts, func(n int) string { return multipart("mixed", slices.Repeat([]string{"\nkept"}, n)...) }},
		"a header":   {maxHeader, func(n int) string { return "To: a@x\nX: " + strings.Repeat("x", n-len("To: a@x\nX: \n")) + "\n\nkept" }},
		"its text":   {maxText, func(n int) string { return "To: a@x\n\nkept" + strings.Repeat("x", n-len("kept")) }},
		"attachment": {maxAttachment, func(n int) string { return multipart("mixed", typed("a/b", strings.Repeat("x", n)), "\nkept") }},
		"addresses": {maxAddresses, func(n int) string {
			var list strings.Builder
			for i := range n {
				fmt.Fprintf(&list, "a%d@x,", i)
			}
			return "To: " + list.String() + "\n\nkept"
		}},
	} {
		t.Run(name, func(t *testing.T) {
			_, notes := readMessage(t, c.mail(c.limit))
			noted(t, notes, "")
			d, notes := readMessage(t, c.mail(c.limit+1))
			noted(t, notes, name)
			equal(t, "whether the rest is kept", strings.Contains(d.Text, "kept"), true)
			equal(t, "whether the text fits", len(d.Text) <= maxText, true)
		})
	}
}

func FuzzDocumentsStayWithinTheHostsRules(f *testing.F) {
	f.Add("Date: 2 Mar 26 1:00pm EST\nTo: =?utf-8?q?a?= <a@x>, b\n"+multipart("mixed", encoded("base64", "YQ=\n-"), typed("a/b; name*0*=l1''%41", "x")), false)
	f.Add(envelope+"Message-ID: <a>\n\n>From x\n"+envelope+"Message-ID: <a>\n"+typed("text/plain; format=flowed", "> a \nb"), true)
	f.Fuzz(func(t *testing.T, content string, mailbox bool) {
		result, _ := try(map[bool]string{false: messageType, true: mailboxType}[mailbox], content)
		ids := map[string]bool{}
		for _, d := range result.Documents {
			if ids[d.ID] || len(d.ID) > 256 || !utf8.ValidString(d.ID) || strings.ContainsFunc(d.ID, unicode.IsControl) {
				t.Errorf("the id %q is repeated or unusable", d.ID)
			}
			ids[d.ID] = true
			if d.At != "" && len(d.At) != len("2026-03-02T10:00:00Z") {
				t.Errorf("the time is %q", d.At)
			}
			for _, field := range []string{"to", "to_names"} {
				if list := d.Fields[field]; list != "" && !json.Valid([]byte(list)) {
					t.Errorf("%s is %s", field, list)
				}
			}
		}
	})
}
