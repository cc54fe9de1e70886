package main

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"searchd/plugins/sdk"
)

func mailbox(messages ...string) string {
	return envelope + strings.Join(messages, "\n\n"+envelope) + "\n"
}

func column(result sdk.FileResult, value func(sdk.ResultDocument) string) string {
	var values []string
	for _, d := range result.Documents {
		values = append(values, value(d))
	}
	return strings.Join(values, "|")
}

func texts(result sdk.FileResult) string {
	return column(result, func(d sdk.ResultDocument) string { return d.Text })
}

func TestAMailboxIsCutOnlyAtEnvelopes(t *testing.T) {
	const one, two = "Subject: 1\n\none\n", "Subject: 2\n\ntwo\n"
	for name, c := range map[string]struct{ content, texts string }{
		"plain":            {mailbox(one, two), "one|two"},
		"CRLF":             {strings.ReplaceAll(mailbox(one, two), "\n", "\r\n"), "one|two"},
		"no blank line":    {envelope + one + envelope + two, "one|two"},
		"bare envelopes":   {"From \n" + one + "From - \n" + two, "one|two"},
		"other dates":      {"From 1@xxx Mon Mar 02 10:00:00 +0000 2026\n" + one + "From a@x Mon, 2 Mar 2026 10:00:00 GMT\n" + two, "one|two"},
		"a lost start":     {one + envelope + two, "one|two"},
		"a broken message": {mailbox(one, "\xff junk", two), "one|ÿ junk|two"},
		"quoted lines":     {mailbox(one + ">From a\n>>From b\n> From c"), "one\nFrom a\n>From b\n> From c"},
		"unquoted lines":   {mailbox(one + "\nFrom me\nTo: you\n\nFrom 9:00 on 2 March 2026\nNote: x"), "one\n\nFrom me\nTo: you\n\nFrom 9:00 on 2 March 2026\nNote: x"},
		"empty":            {"", ""},
	} {
		equal(t, name, texts(mustRead(t, mailboxType, c.content)), c.texts)
	}
}

func TestAnEnvelopeIsFoundAcrossTheWindowsEdge(t *testing.T) {
	for shift := range 12 {
		filler := strings.Repeat("x", windowBytes-len(envelope+"To: a@x\n\n")-shift)
		result := mustRead(t, mailboxType, mailbox("To: a@x\n\n"+filler, "To: b@x\n\ntwo"))
		equal(t, fmt.Sprint("whether both are whole at ", shift), texts(result) == filler+"|two", true)
	}
}

func TestAnIDDoesNotDependOnTheOtherMessages(t *testing.T) {
	for _, field := range []string{"", "<>", "<a b@x>", "<\x01@x>", "<" + strings.Repeat("x", maxMessageID+1) + ">"} {
		mail := "Message-ID: " + field + "\nSubject: s\n\ntext"
		alone := mustRead(t, mailboxType, mailbox(mail)).Documents[0].ID
		among := mustRead(t, mailboxType, mailbox("Subject: s\n\nbefore", "Status: RO\n"+mail, "Subject: s\n\nafter")).Documents[1].ID
		equal(t, "the length of the id", len(alone), 16)
		equal(t, "the id among others", among, alone)
	}
}

func TestTheMessageIDNamesTheDocument(t *testing.T) {
	for _, id := range []string{"Ab.1@x.org", strings.Repeat("x", maxMessageID)} {
		equal(t, "the id", mustRead(t, mailboxType, mailbox("Message-Id:\n <"+id+"> (new)\n\ntext")).Documents[0].ID, id)
	}
}

func TestARepeatedIDLosesOnlyCopies(t *testing.T) {
	const header = "Message-ID: <a@x>\n\n"
	result := mustRead(t, mailboxType, mailbox(header+"one", header+"two", header+"one", header+"two", header+"three"))
	equal(t, "the texts", texts(result), "one|two|three")
	equal(t, "the first id", result.Documents[0].ID, "a@x")
	equal(t, "whether the later ids differ", result.Documents[1].ID != result.Documents[2].ID, true)
	equal(t, "the notes", strings.Join(result.Notes, "\n"), "message a@x: it is in the mailbox more than once, and is indexed once (and 1 more like it)")
}

func TestAMailboxNamedAsAMessageIsNoted(t *testing.T) {
	_, notes := readMessage(t, mailbox("Subject: 1\n\none", "Subject: 2\n\ntwo"))
	noted(t, notes, ".mbox")
}

// A madeMailbox is a file of any size, whose messages differ only in their numbers.
type madeMailbox struct{ message string }

func newMadeMailbox() madeMailbox {
	received := strings.Repeat("Received: from a.example by b.example with SMTP id 12345;\n Mon, 2 Mar 2026 10:00:00 +0000\n", 20)
	words := strings.Repeat("some words of a mail from a caf=C3=A9, and more to fill the line\n", 60)
	return madeMailbox{mailbox("Message-ID: <0000000000@x>\n" + received + "From: Ann <a@x>\nTo: Bo <b@x>\nSubject: s\nDate: 2 Mar 2026 10:00 +0100\n" +
		multipart("mixed",
			multipart("alternative", encoded("quoted-printable", words), "Content-Type: text/html\n"+encoded("quoted-printable", words+words)),
			"Content-Type: application/pdf\n"+encoded("base64", strings.Repeat(toBase64(strings.Repeat("x", 57))+"\n", 400))))}
}

func (m madeMailbox) ReadAt(p []byte, offset int64) (int, error) {
	size := int64(len(m.message))
	for n := 0; n < len(p); {
		at := offset + int64(n)
		n += copy(p[n:], strings.Replace(m.message, "0000000000", fmt.Sprintf("%010d", at/size), 1)[at%size:])
	}
	return len(p), nil
}

// read reads so many messages, and returns what came out.
func (m madeMailbox) read(messages int) *counter {
	f, whole := openFile(m, int64(messages)*int64(len(m.message)))
	out := &counter{last: messages}
	(&reader{out: out, file: f}).readMailbox(whole)
	return out
}

// A counter is an output that keeps nothing, and measures the heap at the last document.
type counter struct {
	documents, last int
	heap            uint64
}

func (c *counter) Document(string) {
	if c.documents++; c.documents == c.last {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		c.heap = stats.HeapAlloc
	}
}

func (*counter) Text(string)                 {}
func (*counter) SetMediaType(string)         {}
func (*counter) SetTitle(string)             {}
func (*counter) SetAt(string)                {}
func (*counter) SetField(string, string)     {}
func (*counter) SetFieldJSON(string, string) {}
func (*counter) Attachment(string, []byte)   {}

func TestMemoryGrowsByLittleForEachMessage(t *testing.T) {
	const messages, bytesEach = 2000, 100
	few, many := newMadeMailbox().read(1), newMadeMailbox().read(messages)
	equal(t, "the number of documents", many.documents, messages)
	if many.heap > few.heap+messages*bytesEach {
		t.Errorf("the heap grew from %d to %d bytes", few.heap, many.heap)
	}
}

func BenchmarkMailbox(b *testing.B) {
	made := newMadeMailbox()
	b.SetBytes(int64(len(made.message)))
	b.ReportMetric(float64(made.read(b.N).heap), "heap-bytes")
}
