package format

import (
	"context"
	"encoding/xml"
	"errors"
	"io"
	"strings"
	"syscall"
	"testing"
	"testing/iotest"

	"searchd/core"
	"searchd/internal/testkit/check"
	"searchd/internal/testkit/pdftest"
)

func lastError(ctx context.Context, name string, r io.Reader) (last error) {
	for _, err := range Of(name).Read(ctx, r) {
		last = err
	}
	return last
}

// longFiles returns a file of each kind that takes many reads.
func longFiles(t *testing.T) map[string]string {
	rows := strings.Repeat(`{"text": "tea"}`+"\n", 50_000)
	return map[string]string{
		"a.txt": rows, "a.jsonl": rows, "a.json": rows, "a.jsonl.gz": gzipped(rows), "a.csv": "text\n" + strings.Repeat("tea\n", 200_000),
		"a.docx": docxOf(t, "<w:p><w:t>tea</w:t></w:p>", 0), "a.pdf": pdftest.Laborious(t, 1),
	}
}

func TestAFailureToReadIsNotTakenForDamage(t *testing.T) {
	for name, content := range longFiles(t) {
		half := content[:len(content)/2]
		err := lastError(t.Context(), name, io.MultiReader(strings.NewReader(half), iotest.ErrReader(syscall.EIO)))
		if !Passing(err) || err.Error() != syscall.EIO.Error() {
			t.Errorf("%s: got %v", name, err)
		}
		if err := lastError(t.Context(), name, strings.NewReader(half)); Passing(err) {
			t.Errorf("%s: cut short, it gave the passing error %v", name, err)
		}
	}
}

// onRead calls its function, and is empty.
type onRead func()

func (f onRead) Read([]byte) (int, error) {
	f()
	return 0, io.EOF
}

func TestEveryReaderStopsWhenCancelled(t *testing.T) {
	cause := errors.New("hung up")
	for name, content := range longFiles(t) {
		ctx, cancel := context.WithCancelCause(t.Context())
		half := len(content) / 2
		rest := strings.NewReader(content[half+1:])
		// The read that cancels gives one byte.
		file := io.MultiReader(strings.NewReader(content[:half]), onRead(func() { cancel(cause) }), strings.NewReader(content[half:half+1]), rest)
		err := lastError(ctx, name, file)
		if err != cause || len(content) > 100_000 && rest.Len() == 0 {
			t.Errorf("%s: got %v, with %d bytes unread", name, err, rest.Len())
		}
	}
}

func TestADocxStopsWhenCancelledAfterItsBytesAreRead(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	file := io.MultiReader(strings.NewReader(docxOf(t, "<w:p><w:t>tea</w:t></w:p>", 0)), onRead(cancel))
	if doc, err := readDocx(ctx, file); err == nil {
		t.Errorf("got %+v", doc)
	}
}

func TestARecordHasALimitOnItsValues(t *testing.T) {
	for name, withValues := range map[string]func(int) string{
		"a.jsonl": func(n int) string {
			return `{"text": "a"}` + "\n" + `{"text": "b", "c": [""` + strings.Repeat(`,""`, n-3) + "]}"
		},
		"a.csv": func(n int) string {
			return "text\n" + strings.Repeat("a\n", maxSampledRows) + "b" + strings.Repeat(",", n-1)
		},
	} {
		if _, errs := read(name, withValues(maxValues)); len(errs) > 0 {
			t.Errorf("%s at the limit: %v", name, errs)
		}
		if _, errs := read(name, withValues(maxValues+1)); !errors.Is(errors.Join(errs...), errValues) {
			t.Errorf("%s over the limit: %v", name, errs)
		}
	}
}

func TestAWrappedListMayHaveMoreValuesThanARecord(t *testing.T) {
	record := `{"text": "a", "b": [""` + strings.Repeat(`,""`, maxValues/2) + "]}"
	docs, errs := read("a.json", `{"items": [`+record+","+record+"]}")
	check.NoError(t, errors.Join(errs...))
	check.Equal(t, len(docs), 2)
}

func TestAnArrayThatCanBeNoFieldIsLeftOutHoweverLong(t *testing.T) {
	docs, errs := read("a.jsonl", `{"text": "a", "b": [0`+strings.Repeat(",0", maxValues)+`], "c": [`+strings.Repeat("null,", 2000)+"1]}")
	check.NoError(t, errors.Join(errs...))
	check.Equal(t, docs[0].LeftOut, []string{"b"})
	check.Equal(t, docs[0].Fields, core.Fields{"c": []any{int64(1)}})
}

func TestALongKeyIsNotRepeatedForEachValueUnderIt(t *testing.T) {
	key := strings.Repeat("k", 1000)
	docs, _ := read("a.jsonl", `{"text": "a", "`+key+`": {"b": 1, "c": 2}}`)
	check.Equal(t, docs[0].LeftOut, []string{key})
}

func TestWhatADocxMakesItsReaderHoldIsBounded(t *testing.T) {
	const text = "<w:t>a=b</w:t></w:p>"
	withAttributes := func(n int) string { return docxOf(t, "<!-- ' --><w:p"+strings.Repeat(` a="=>"`, n)+">"+text, 0) }
	openTag := `<w:x xmlns:a="` + strings.Repeat("a", MaxDocument/4) + `">`
	for name, c := range map[string]struct {
		file string
		want error
	}{
		"attributes at the limit": {withAttributes(maxAttributes), nil},
		"attributes":              {withAttributes(maxAttributes + 1), errAttributes},
		"open tags":               {docxOf(t, strings.Repeat(openTag, 4), 0), errTooLarge},
		"files":                   {strings.Repeat(zipEntry, maxDocxItems+1), errDocxFiles},
	} {
		if err := lastError(t.Context(), "a.docx", strings.NewReader(c.file)); err != c.want {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func FuzzTheTagGuardCountsTheAttributesThatTheDecoderDoes(f *testing.F) {
	f.Add(`<a b="'>" c='"='/>`)
	f.Add(`<!-- " --><a b="1">c = d</a>`)
	f.Fuzz(func(t *testing.T, text string) {
		guard := &tagGuard{Reader: iotest.OneByteReader(strings.NewReader(text))}
		for decoder := xml.NewDecoder(guard); ; {
			token, err := decoder.Token()
			if err != nil {
				return
			}
			if e, ok := token.(xml.StartElement); ok {
				check.Equal(t, guard.attributes, len(e.Attr))
			}
		}
	})
}
