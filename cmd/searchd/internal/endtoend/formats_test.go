package endtoend

import (
	"bufio"
	"bytes"
	encoding "encoding/binary"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
	"searchd/internal/testkit/check"
	"searchd/internal/testkit/testenv"
	w "searchd/internal/testkit/wasmtest"
)

// found returns the sources that a search of a scope finds, sorted.
func (s *Server) found(scope string, q core.Query) []string {
	s.t.Helper()
	answer, err := s.Search(s.t.Context(), scope, q)
	s.must(err)
	sources := []string{}
	for _, hit := range answer.Results {
		sources = append(sources, hit.Source)
	}
	return slices.Compact(slices.Sorted(slices.Values(sources)))
}

func (s *Server) awaitFound(word string, want ...string) {
	s.t.Helper()
	check.Eventually(s.t, func() error {
		if got := s.found("default", core.Query{Q: word}); !slices.Equal(got, want) {
			return fmt.Errorf("%q is in %q, want %q", word, got, want)
		}
		return nil
	})
}

// tool runs an outside program in a folder of the server's home.
func (s *Server) tool(folder, program string, args ...string) {
	s.t.Helper()
	cmd := exec.CommandContext(s.t.Context(), testenv.Program(s.t, program), args...)
	cmd.Dir = filepath.Join(s.home, folder)
	if out, err := cmd.CombinedOutput(); err != nil {
		s.t.Fatalf("%s: %v\n%s", program, err, out)
	}
}

func letter(id, text string) string {
	return "From: Ada <ada@example.com>\nTo: bo@example.com\nSubject: News\nDate: Sun, 1 Mar 2026 10:00:00 +0100\nMessage-ID: <" + id + ">\n" +
		"Content-Type: multipart/mixed; boundary=b\n\n--b\n\n" + text + "\n--b\nContent-Disposition: attachment; filename=list.csv\n\nid,text\n1," + id + "\n--b--\n"
}

func mailbox(letters ...string) string {
	return "From ada Sun Mar  1 09:00:00 2026\n" + strings.Join(letters, "\nFrom ada Sun Mar  1 09:00:00 2026\n")
}

// fieldLog is a file of the format that plugins/examples/fieldlog reads.
func fieldLog(remarks ...string) string {
	log := []byte("FLOG\x01")
	for _, remark := range remarks {
		entry := make([]byte, 6)
		for _, text := range []string{"Weir", remark, ""} {
			entry = append(encoding.LittleEndian.AppendUint16(entry, uint16(len(text))), text...)
		}
		log = append(encoding.LittleEndian.AppendUint32(log, uint32(len(entry))), entry...)
	}
	return string(log)
}

// writeMixedFolder has real programs fill "docs", and returns the source in which each word is.
func (s *Server) writeMixedFolder() map[string]string {
	words := map[string]string{
		"bittern": "a.xlsx#k1", "curlew": "a.ods#k1", "dunlin": "a.odp", "godwit": "a.eml", "heron": "a.eml#list.csv#1",
		"ibis": "a.mbox#jay", "jay": "a.mbox#jay/list.csv#1", "kite": "a.flog#1",
	}
	s.writeFile("docs/a.eml", letter("heron", "godwit"))
	s.writeFile("docs/a.mbox", mailbox(letter("jay", "ibis")))
	s.writeFile("docs/a.flog", fieldLog("kite"))
	page := func(word, to string) {
		s.writeFile("make/page.md", "# Birds\n\nWe saw one "+word+".\n")
		s.tool("make", "pandoc", "--standalone", "--metadata", "title=Walk", "page.md", "--output", to)
	}
	for word, name := range map[string]string{"lark": "a.odt", "martin": "a.rtf", "nightjar": "a.epub", "osprey": "a.pptx", "plover": "a.ipynb"} {
		page(word, "../docs/"+name)
		words[word] = name
	}
	convert := func(from, to string) {
		s.tool("make", "soffice", "-env:UserInstallation=file://"+filepath.Join(s.home, "make/profile"), "--headless", "--convert-to", to, "--outdir", "../docs", from)
	}
	page("dunlin", "a.pptx")
	convert("a.pptx", "odp")
	for word, to := range map[string]string{"bittern": "xlsx", "curlew": "ods"} {
		s.writeFile("make/a.csv", "id,bird,seen\nk1,"+word+",2026-03-01\n")
		convert("a.csv", to)
	}
	return words
}

func TestAMixedFolderIsIndexedByOneCommandAndWatched(t *testing.T) {
	t.Parallel()
	s := New(t, Options{Config: "defaults.embedder = 'none'", Serve: []string{"docs"}})
	words := s.writeMixedFolder()
	manifest := filepath.Join(testenv.Root(t), "plugins/examples/fieldlog/Cargo.toml")
	s.tool("", "cargo", "build", "--locked", "--release", "--target", "wasm32-unknown-unknown", "--manifest-path", manifest, "--target-dir", "target")
	// Unlike run, this waits for as long as it takes to compile all the readers.
	if out, err := s.Command("index", "docs").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	s.Start()
	delete(words, "kite")
	for word, source := range words {
		s.awaitFound(word, "docs/"+source)
	}
	check.Equal(t, s.found("default", core.Query{Filter: core.Filter{"seen": "2026-03-01"}}), []string{"docs/a.ods#k1", "docs/a.xlsx#k1"})
	check.Equal(t, s.found("default", core.Query{Filter: core.Filter{"from": "ada@example.com", "$at": "2026-03-01T09:00:00Z"}}), []string{"docs/a.eml", "docs/a.mbox#jay"})

	// The team's own reader comes later, and makes nothing else stale.
	others := func() []core.SourceInfo {
		all := check.Must(s.Sources(t.Context(), "default", core.SourcesQuery{})).Sources
		return slices.DeleteFunc(all, func(info core.SourceInfo) bool { return strings.Contains(info.Source, ".flog") })
	}
	before := others()
	s.writeFile("searchd.toml", s.Config+"\n[plugins.log]\nmodule = 'target/wasm32-unknown-unknown/release/fieldlog.wasm'\nfiles = ['*.flog']")
	check.Equal(t, check.Must(s.Reload(t.Context())).Changed, []string{"log"})
	check.Equal(t, check.Must(s.Sources(t.Context(), "default", core.SourcesQuery{Stale: true})).Sources, []core.SourceInfo{})
	s.awaitFound("kite", "docs/a.flog#1")
	check.Equal(t, others(), before)

	s.writeFile("docs/a.flog", fieldLog("quail", "raven"))
	s.writeFile("docs/a.mbox", mailbox(letter("swift", "tern")))
	s.must(os.Remove(filepath.Join(s.home, "docs/a.xlsx")))
	s.awaitFound("raven", "docs/a.flog#2")
	s.awaitFound("tern", "docs/a.mbox#swift")
	s.awaitFound("kite ibis jay bittern")

	sent := check.Must(s.PutFile(t.Context(), "sent", wire.File{Source: "b.flog", Body: []byte(fieldLog("wren"))}))
	check.Equal(t, sent.Records, 1)
	check.Equal(t, s.found("sent", core.Query{Q: "wren"}), []string{"b.flog#1"})
	_, err := s.PutFile(t.Context(), "sent", wire.File{Source: "b.xlsx", Body: []byte("PK\x03\x04 and no more")})
	wantRefusal(t, err, core.ErrInvalid, "damaged")
}

func TestACommandLoadsOnlyThePluginsThatItUses(t *testing.T) {
	t.Parallel()
	s := New(t, Options{Config: fmt.Sprintf(`defaults.embedder = 'none'
plugins.plain.module = '%s'
plugins.slow = { module = 'tangled.wasm', files = ['*.knot'] }
plugins.absent = { module = 'absent.wasm', files = ['*.gone'] }`, w.Chunker(t))})
	// It would take minutes to compile.
	s.writeFile("tangled.wasm", chunkerModule(2000, w.Tangle(2000)))
	s.writeFile("docs/a.txt", "")
	s.run(0, "index docs")
	s.run(0, "search tea")
	s.writeFile("docs/a.gone", "tea")
	s.run(1, "index docs", "a.gone", "absent.wasm")
	s.Config = "plugins.absent.module = 'absent.wasm'"
	s.run(1, "serve --listen 127.0.0.1:0", "absent.wasm")
}

// A searchCase is a line of a file in testdata/cases: an input that release 1 got wrong.
type searchCase struct {
	ID        string
	Files     []string
	Documents []json.RawMessage
	Request   json.RawMessage
	Expected  struct {
		// Sources is a set, and Includes a part of it. The last three are of the first hit.
		Sources, Order, Includes []string
		First, Snippet           string
		Marked                   []string
	}
}

const casesFolder = "testdata/cases"

func TestTheCasesOfReadingPass(t *testing.T) { runCases(t, "reading.jsonl", 21) }

func TestTheCasesOfSearchingPass(t *testing.T) { runCases(t, "searching.jsonl", 20) }

// runCases gives each case of a file a scope of its own.
func runCases(t *testing.T, file string, atLeast int) {
	t.Parallel()
	s := New(t, Options{Config: "defaults.embedder = 'none'"})
	s.Start()
	cases := 0
	for lines := bufio.NewScanner(bytes.NewReader(check.Must(os.ReadFile(filepath.Join(casesFolder, file))))); lines.Scan(); cases++ {
		var c searchCase
		s.must(json.Unmarshal(lines.Bytes(), &c))
		for _, name := range c.Files {
			check.Must(s.PutFile(t.Context(), c.ID, wire.File{Source: filepath.Base(name), Body: check.Must(os.ReadFile(filepath.Join(casesFolder, name)))}))
		}
		for _, document := range c.Documents {
			check.Must(s.Upsert(t.Context(), c.ID, check.Must(wire.Decode[core.Upsert](document))))
		}
		c.judge(t, check.Must(s.Search(t.Context(), c.ID, check.Must(wire.Decode[core.Query](c.Request)))).Results)
	}
	check.Equal(t, cases >= atLeast, true)
}

func (c *searchCase) judge(t *testing.T, hits []core.Hit) {
	var first core.Hit
	var order, marked []string
	for _, hit := range slices.Backward(hits) {
		first, order = hit, slices.Insert(order, 0, hit.Source)
	}
	for _, span := range first.Highlights {
		marked = append(marked, first.Snippet[span[0]:span[1]])
	}
	compare := func(what string, given bool, got, want []string) {
		if given && !slices.Equal(got, want) {
			t.Errorf("%s: %s is %q, want %q", c.ID, what, got, want)
		}
	}
	want := c.Expected
	compare("sources", want.Sources != nil, slices.Compact(slices.Sorted(slices.Values(order))), slices.Sorted(slices.Values(want.Sources)))
	compare("order", want.Order != nil, order, want.Order)
	compare("includes", true, slices.DeleteFunc(slices.Clone(want.Includes), func(id string) bool { return !slices.Contains(order, id) }), want.Includes)
	compare("first", want.First != "", []string{first.Source}, []string{want.First})
	compare("snippet", want.Snippet != "", []string{first.Snippet}, []string{want.Snippet})
	compare("marked", want.Marked != nil, marked, want.Marked)
}
