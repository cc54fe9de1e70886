package sdk_test

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"searchd/plugins/sdk"
)

// tried returns what use makes of a file of ten digits.
func tried(t *testing.T, use func(*sdk.InputFile)) sdk.FileResult {
	t.Helper()
	result, err := sdk.TryReader(func(f *sdk.InputFile) error {
		use(f)
		return nil
	}, sdk.FileTrial{Content: []byte("0123456789"), Source: "logs/a.bin", MediaType: "application/x-log"})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func wantText(t *testing.T, what, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %.80q of %d bytes, want %.80q of %d", what, got, len(got), want, len(want))
	}
}

func TestAFileKeepsTheContractsOfReadSeekAndReadAt(t *testing.T) {
	tried(t, func(f *sdk.InputFile) {
		if err := iotest.TestReader(f.Open(), []byte("0123456789")); err != nil {
			t.Error(err)
		}
	})
}

func TestReadAtGivesEOFOnlyWithTooFewBytes(t *testing.T) {
	for offset, want := range map[int64]struct {
		text string
		err  error
	}{7: {"789", nil}, 8: {"89", io.EOF}, 10: {"", io.EOF}, 1 << 40: {"", io.EOF}} {
		tried(t, func(f *sdk.InputFile) {
			p := make([]byte, 3)
			n, err := f.ReadAt(p, offset)
			wantText(t, fmt.Sprint("the text at ", offset), string(p[:n]), want.text)
			if !errors.Is(err, want.err) {
				t.Errorf("at %d the error is %v", offset, err)
			}
		})
	}
}

func TestReadAtRefusesANegativeOffset(t *testing.T) {
	tried(t, func(f *sdk.InputFile) {
		if _, err := f.ReadAt(make([]byte, 1), -1); err == nil || errors.Is(err, io.EOF) {
			t.Errorf("got %v", err)
		}
	})
}

func TestAFileHasItsSourceAndType(t *testing.T) {
	tried(t, func(f *sdk.InputFile) {
		wantText(t, "the source", f.Source(), "logs/a.bin")
		wantText(t, "the type", f.MediaType(), "application/x-log")
	})
}

func TestAnyOutputButANoteStartsTheFilesOwnDocument(t *testing.T) {
	for name, c := range map[string]struct {
		use func(*sdk.InputFile)
		ids []string
	}{
		"text":       {func(f *sdk.InputFile) { f.Text("a") }, []string{"", "next"}},
		"field":      {func(f *sdk.InputFile) { f.SetField("a", "b") }, []string{"", "next"}},
		"attachment": {func(f *sdk.InputFile) { f.Attachment("a.txt", nil) }, []string{"", "next"}},
		"note":       {func(f *sdk.InputFile) { f.Note("a") }, []string{"next"}},
	} {
		var ids []string
		for _, d := range tried(t, func(f *sdk.InputFile) { c.use(f); f.Document("next") }).Documents {
			ids = append(ids, d.ID)
		}
		if !slices.Equal(ids, c.ids) {
			t.Errorf("after %s the ids are %q", name, ids)
		}
	}
}

func TestWhatIsNotUTF8IsReplaced(t *testing.T) {
	const bad, want = "a\xffb", "a\ufffdb"
	result := tried(t, func(f *sdk.InputFile) {
		f.Document(bad)
		f.SetTitle(bad)
		f.SetField("name", bad)
		f.Text(bad)
		f.Attachment(bad, []byte(bad))
		f.Note(bad)
	})
	d := result.Documents[0]
	wantText(t, "the id", d.ID, want)
	wantText(t, "the title", d.Title, want)
	wantText(t, "the field", d.Fields["name"], want)
	wantText(t, "the text", d.Text, want)
	wantText(t, "the note", result.Notes[0], want)
	wantText(t, "the attachment's name", d.Attachments[0].Name, want)
	wantText(t, "its content", string(d.Attachments[0].Content), bad)
}

func TestLongValuesAreCutBetweenCharacters(t *testing.T) {
	for name, c := range map[string]struct {
		limit int
		set   func(*sdk.InputFile, string)
		get   func(sdk.FileResult) string
	}{
		"a title": {2048, (*sdk.InputFile).SetTitle, func(r sdk.FileResult) string { return r.Documents[0].Title }},
		"a note":  {1024, (*sdk.InputFile).Note, func(r sdk.FileResult) string { return r.Notes[0] }},
		"a field": {1024, func(f *sdk.InputFile, s string) { f.SetField("a", s) }, func(r sdk.FileResult) string { return r.Documents[0].Fields["a"] }},
	} {
		fits := strings.Repeat("é", c.limit/2)
		wantText(t, name+" that fits", c.get(tried(t, func(f *sdk.InputFile) { c.set(f, fits) })), fits)
		wantText(t, name+" that does not", c.get(tried(t, func(f *sdk.InputFile) { c.set(f, "a"+fits) })), "a"+fits[2:])
	}
}

func TestAHeadingIsOneLineWithALevelFromOneToSix(t *testing.T) {
	result := tried(t, func(f *sdk.InputFile) {
		f.Heading(0, " Green\n tea ")
		f.Heading(2, " \n")
		f.Heading(7, "Leaves")
		f.PageBreak()
	})
	wantText(t, "the text", result.Documents[0].Text, "# Green tea\n\n###### Leaves\n\n\f\n")
}

func FuzzAParagraphKeepsItsWordsAndHasNoHeadingOrPage(f *testing.F) {
	for _, text := range []string{"", "plain", " # one\n# two\r# three\r\n# four\f# five", "\xff#"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got := tried(t, func(f *sdk.InputFile) { f.Text("\n"); f.Paragraph(text) }).Documents[0].Text
		if strings.Contains(got, "\n#") || strings.ContainsAny(got, "\r\f") || !utf8.ValidString(got) {
			t.Errorf("got %q", got)
		}
		if !slices.Equal(strings.Fields(got), strings.Fields(strings.ToValidUTF8(text, "\ufffd"))) {
			t.Errorf("%q has other words", got)
		}
	})
}

func TestATrialCopiesAnAttachmentAsTheHostDoes(t *testing.T) {
	result := tried(t, func(f *sdk.InputFile) {
		buffer := []byte("first")
		f.Attachment("a.txt", buffer)
		clear(buffer)
	})
	wantText(t, "the content", string(result.Documents[0].Attachments[0].Content), "first")
}

func TestDecliningInATrialGivesErrDeclined(t *testing.T) {
	if _, err := sdk.TryReader((*sdk.InputFile).Decline, sdk.FileTrial{}); !errors.Is(err, sdk.ErrDeclined) {
		t.Errorf("a reader gave %v", err)
	}
	if _, err := sdk.TryChunker((*sdk.Document).Decline, sdk.Trial{}); !errors.Is(err, sdk.ErrDeclined) {
		t.Errorf("a chunker gave %v", err)
	}
}

// A reader that makes a document of each line, tried without WebAssembly.
func ExampleTryReader() {
	read := func(f *sdk.InputFile) error {
		content, err := io.ReadAll(f.Open())
		shelf, _ := f.Option("shelf")
		for line := range strings.Lines(string(content)) {
			id, text, _ := strings.Cut(strings.TrimSpace(line), "=")
			f.Document(id)
			f.SetField("shelf", shelf)
			f.Text(text)
		}
		return err
	}
	result, _ := sdk.TryReader(read, sdk.FileTrial{Content: []byte("tea=Green.\njam=Plum."), Options: map[string]string{"shelf": "top"}})
	for _, d := range result.Documents {
		fmt.Println(d.ID, d.MediaType, d.Fields, d.Text)
	}
	// Output:
	// tea text/plain map[shelf:top] Green.
	// jam text/plain map[shelf:top] Plum.
}
