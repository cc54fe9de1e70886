// Package ziptest makes files for the readers of zipped formats, and checks what those promise.
// Only tests import it.
package ziptest

import (
	"archive/zip"
	"bytes"
	"encoding/csv"
	"maps"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"searchd/plugins/sdk"
)

// Parts holds the content of an archive's files by name.
type Parts map[string]string

// With returns a copy in which one part is added or replaced.
func (p Parts) With(name, content string) Parts {
	changed := maps.Clone(p)
	changed[name] = content
	return changed
}

// Without returns a copy that lacks one part.
func (p Parts) Without(name string) Parts {
	changed := maps.Clone(p)
	delete(changed, name)
	return changed
}

// Zip returns the archive, which is not compressed.
func (p Parts) Zip() []byte {
	var file bytes.Buffer
	z := zip.NewWriter(&file)
	for _, name := range slices.Sorted(maps.Keys(p)) {
		// Writing to memory cannot fail.
		w, _ := z.CreateHeader(&zip.FileHeader{Name: name})
		_, _ = w.Write([]byte(p[name]))
	}
	_ = z.Close()
	return file.Bytes()
}

// Links returns a part of relationships. Each link is a type, a space and a target, and has the
// id r1, r2 and so on.
func Links(links ...string) string {
	list := "<Relationships>"
	for i, link := range links {
		kind, target, _ := strings.Cut(link, " ")
		list += `<Relationship Id="r` + string(rune('1'+i)) + `" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/` +
			kind + `" Target="` + target + `"/>`
	}
	return list + "</Relationships>"
}

// A Reader is the function behind a guest's export.
type Reader func(*sdk.InputFile) error

// Read returns what the reader makes of a file that it must accept.
func (read Reader) Read(t testing.TB, file []byte) sdk.FileResult {
	t.Helper()
	result, err := sdk.TryReader(read, sdk.FileTrial{Content: file})
	if err != nil {
		t.Fatal(err)
	}
	checkResult(t, result)
	return result
}

// Only returns the one document that the reader must make of a file.
func (read Reader) Only(t testing.TB, file []byte) sdk.ResultDocument {
	t.Helper()
	documents := read.Read(t, file).Documents
	if len(documents) != 1 || documents[0].ID != "" {
		t.Fatalf("want one document with the empty id, got %+v", documents)
	}
	return documents[0]
}

// Refuses requires that the reader fails with an error that holds a phrase.
func (read Reader) Refuses(t testing.TB, file []byte, phrase string) {
	t.Helper()
	if _, err := sdk.TryReader(read, sdk.FileTrial{Content: file}); err == nil || !strings.Contains(err.Error(), phrase) {
		t.Errorf("the error is %v, want one with %q", err, phrase)
	}
}

// Fuzz changes one part at a time, since nearly every change to a zip itself only fails its checksum.
func (read Reader) Fuzz(f *testing.F, files ...Parts) {
	names := make([][]string, len(files))
	for i, parts := range files {
		names[i] = slices.Sorted(maps.Keys(parts))
		for j, name := range names[i] {
			f.Add(uint8(i), uint8(j), parts[name])
		}
	}
	f.Fuzz(func(t *testing.T, file, part uint8, content string) {
		i := int(file) % len(files)
		changed := files[i].With(names[i][int(part)%len(names[i])], content)
		if result, err := sdk.TryReader(read, sdk.FileTrial{Content: changed.Zip()}); err == nil {
			checkResult(t, result)
		}
	})
}

// checkResult requires what the host does, and that a file which is accepted gives some text.
func checkResult(t testing.TB, result sdk.FileResult) {
	t.Helper()
	if len(result.Documents) == 0 {
		t.Error("there is neither a document nor an error")
	}
	ids := map[string]bool{}
	for _, d := range result.Documents {
		if ids[d.ID] || len(d.ID) > 256 || strings.ContainsFunc(d.ID, unicode.IsControl) {
			t.Errorf("the host refuses the id %q", d.ID)
		}
		ids[d.ID] = true
		if strings.TrimSpace(d.Text) == "" || !utf8.ValidString(d.Text) {
			t.Errorf("the document %q has the text %.100q", d.ID, d.Text)
		}
		if len(d.At) > 40 {
			t.Errorf("the host refuses the time %q", d.At)
		}
		if d.MediaType == "text/csv" {
			Rows(t, d.Text)
		}
	}
}

// Rows parses CSV strictly.
func Rows(t testing.TB, text string) [][]string {
	t.Helper()
	parser := csv.NewReader(strings.NewReader(text))
	parser.FieldsPerRecord = -1
	rows, err := parser.ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	return rows
}

// Equal requires that something, which what names, is as wanted.
func Equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s is\n%#v, want\n%#v", what, got, want)
	}
}
