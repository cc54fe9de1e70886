package host

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"searchd/core"
	"searchd/internal/testkit/check"
	w "searchd/internal/testkit/wasmtest"
)

// found is an Output that keeps a line for each thing.
type found struct {
	lines []string
	// take, unless nil, runs for each document.
	take func() error
}

func (f *found) Document(d Document) error {
	f.lines = append(f.lines, fmt.Sprintf("document %s|%s|%s|%s|%v|%.40s", d.ID, d.Title, d.At, d.MediaType, d.Fields, d.Text))
	if f.take != nil {
		return f.take()
	}
	return nil
}

func (f *found) Attachment(a Attachment) error {
	f.lines = append(f.lines, fmt.Sprintf("attachment %s|%s|%s|%s", a.DocumentID, a.At, a.Name, a.Content))
	return nil
}

func (f *found) Note(line string) { f.lines = append(f.lines, "note "+line) }

func openReader(t *testing.T, decl Plugin) *Reader {
	t.Helper()
	return check.Must(openHost(t, Options{Plugins: map[string]Plugin{"guest": decl}}).Reader("guest"))
}

func fileOf(content string) File {
	return File{Source: "a.bin", Content: io.NewSectionReader(strings.NewReader(content), 0, int64(len(content)))}
}

func readScript(t *testing.T, steps ...w.Step) ([]string, error) {
	t.Helper()
	var out found
	err := openReader(t, Plugin{Module: w.Reader(t, steps...)}).Read(t.Context(), fileOf(""), &out)
	return out.lines, err
}

func TestAReaderGivesDocumentsEachWithItsOwnFields(t *testing.T) {
	lines, err := readScript(t,
		w.Step{"set", "note", "be\x1bware"},
		w.Step{"text", "caf\xc3"}, w.Step{"text", "\xa9"}, w.Step{"set", "title", "Own"}, w.Step{"set", "field.a", "b"},
		w.Step{"document", "7"}, w.Step{"set", "at", "2026"}, w.Step{"set", "media_type", "text/html"},
		w.Step{"set", "field_json.n", "[1,2]"}, w.Step{"set", "field.gone", "x"}, w.Step{"set", "field_json.gone", "null"},
		w.Step{"attachment", "b.txt", "within"})
	check.NoError(t, err)
	check.Equal(t, lines, []string{
		"note be ware", "document |Own||text/plain|map[a:b]|café", "attachment 7|2026|b.txt|within", "document 7||2026|text/html|map[n:[1 2]]|",
	})
}

func TestAReadersMisuseOfTheABIIsNamed(t *testing.T) {
	for want, steps := range map[string][]w.Step{
		"not valid UTF-8":     {{"text", "caf\xe9"}},
		"control character":   {{"document", "a\nb"}},
		"limit of 256":        {{"document", strings.Repeat("x", maxDocumentID+1)}},
		"unknown key":         {{"set", "heading", "x"}},
		"after it had begun":  {{"text", "x"}, {"decline"}},
		"offers to no reader": {{"section", "x"}},
	} {
		_, err := readScript(t, steps...)
		wantFailure(t, err, want)
	}
	_, err := readScript(t, w.Step{"document", strings.Repeat("x", maxDocumentID)})
	check.NoError(t, err)
}

func TestOnlyTheVerdictOfAReaderThatAsksNoServerIsFinal(t *testing.T) {
	module := w.Reader(t, w.Step{"fail", "it is locked"})
	err := openReader(t, Plugin{Module: module}).Read(t.Context(), fileOf(""), new(found))
	check.Equal(t, errors.Is(err, core.ErrInvalid), true)
	check.Equal(t, err.Error(), `reader "guest": it is locked`)

	err = openReader(t, Plugin{Module: module, AllowHosts: []string{"localhost:1"}}).Read(t.Context(), fileOf(""), new(found))
	wantFailure(t, err, "it is locked")
}

func TestADocumentIsHandedOverBeforeTheRestIsRead(t *testing.T) {
	lines, err := readScript(t, w.Step{"document", "1"}, w.Step{"document", "2"}, w.Step{"trap"})
	wantFailure(t, err, "crashed")
	check.Equal(t, lines, []string{"document 1|||text/plain|map[]|"})
}

func TestAReaderThatNeverEndsMeetsALimit(t *testing.T) {
	piece := strings.Repeat("x", 1<<20)
	for want, steps := range map[string][]w.Step{
		"over 32 MiB of text":   {{"text", piece}},
		"over 128 MiB of text":  {{"set", "media_type", "text/csv"}, {"text", piece}},
		"times the size of the": {{"document", ""}, {"text", piece}},
	} {
		err := openReader(t, Plugin{Module: w.Script(readEntry, true, steps...).Save(t)}).Read(t.Context(), fileOf("x"), new(found))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestTheTimeThatADocumentTakesToCommitIsNotTheReaders(t *testing.T) {
	module, cache := w.Reader(t, w.Step{"document", "1"}, w.Step{"document", "2"}), t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		h := openHost(t, Options{CacheDir: cache, Plugins: map[string]Plugin{"guest": {Module: module}}})
		slow := &found{take: func() error {
			<-time.After(time.Hour)
			return nil
		}}
		check.NoError(t, check.Must(h.Reader("guest")).Read(t.Context(), fileOf(""), slow))
		check.Equal(t, len(slow.lines), 2)
	})
}

// endless is a file of any size, whose every byte is the number of its GiB, from 'a'.
type endless struct{ err error }

func (e endless) ReadAt(p []byte, offset int64) (int, error) {
	for i := range p {
		p[i] = 'a' + byte((offset+int64(i))>>30)
	}
	return len(p), e.err
}

// lastBytes is a reader whose text is the last two bytes of its input.
func lastBytes() w.Module {
	const size, readAt, text = 0, 1, 2
	i64MinusTwo := w.Code{0x42, 2, 0x7d}
	return w.Module{
		Imports: []w.Func{
			{Module: "searchd_v1", Name: "input_size", Results: 1, WideResult: true},
			{Module: "searchd_v1", Name: "input_read_at", Params: 3, Wide: 1, Results: 1},
			{Module: "searchd_v1", Name: "text", Params: 2},
		},
		Funcs: []w.Func{{Name: abiMarker}, {Name: readEntry, Results: 1, Body: w.Do(
			w.Const(0), w.Call(size), i64MinusTwo, w.Call(readAt, 0, 100), w.Call(text), w.Const(0),
		)}},
	}
}

func TestAReaderReachesEveryByteOfAFileOfOver4GiB(t *testing.T) {
	reader, out := openReader(t, Plugin{Module: lastBytes().Save(t)}), new(found)
	check.NoError(t, reader.Read(t.Context(), File{Content: io.NewSectionReader(endless{}, 0, 5<<30+1)}, out))
	check.Equal(t, out.lines, []string{"document |||text/plain|map[]|ef"})

	broken := errors.New("the disk is broken")
	check.Equal(t, reader.Read(t.Context(), File{Content: io.NewSectionReader(endless{broken}, 0, 9)}, out), broken)
}

func TestAReaderMayAskTheServerThatItIsGranted(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, _ *http.Request) { fmt.Fprint(rw, "recognised") }))
	defer server.Close()
	const open, read, text = 0, 1, 2
	i64Zero := w.Code{0x42, 0}
	module := w.Module{
		Data: "GET" + server.URL,
		Imports: []w.Func{
			{Module: "searchd_v1", Name: "http_open", Params: 7, Wide: 7, Results: 1},
			{Module: "searchd_v1", Name: "http_read", Params: 3, Results: 1},
			{Module: "searchd_v1", Name: "text", Params: 2},
		},
		Funcs: []w.Func{{Name: abiMarker}, {Name: readEntry, Results: 1, Body: w.Do(
			w.Const(100, 0, 3, 3, int32(len(server.URL)), 0, 0), i64Zero, w.Call(open), w.Call(read, 100, 100), w.Call(text), w.Const(0),
		)}},
	}.Save(t)
	out := new(found)
	check.NoError(t, openReader(t, Plugin{Module: module, AllowHosts: []string{server.Listener.Addr().String()}}).Read(t.Context(), fileOf(""), out))
	check.Equal(t, out.lines, []string{"document |||text/plain|map[]|recognised"})
	wantFailure(t, openReader(t, Plugin{Module: module}).Read(t.Context(), fileOf(""), out), "allow_hosts")
}

func TestATrapAndATimeoutKeepTheGuestsStackOutOfTheirMessages(t *testing.T) {
	for want, step := range map[string]w.Step{"crashed": {"trap"}, "ran for more than": {"spin"}} {
		wasm := w.Script(readEntry, false, step).Bytes()
		// The section that names the second function.
		wasm = append(wasm, "\x00\x11\x04name\x01\x0a\x01\x01\x07culprit"...)
		decl := Plugin{Module: w.Save(t, wasm)}
		if step[0] == "spin" {
			decl.Timeout = 50 * time.Millisecond
		}
		err := openReader(t, decl).Read(t.Context(), fileOf(""), new(found))
		wantFailure(t, err, want)
		check.Equal(t, strings.Contains(err.Error(), "culprit"), false)
		check.Equal(t, slices.Contains(Stack(err), "at culprit"), true)
	}
}
