package plugins_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"searchd/core"
	"searchd/host"
	"searchd/internal/testkit/testenv"
	"searchd/plugins/internal/chunktest"
)

func needs(t *testing.T, language string) {
	t.Helper()
	if testing.Short() {
		t.Skip("runs a compiler")
	}
	for _, program := range map[string][]string{"go": {"go"}, "rust": {"cargo"}, "c": {"clang"}, "assemblyscript": {"asc"}}[language] {
		testenv.Program(t, program)
	}
}

// shell runs a command with no way to fetch a package.
func shell(t *testing.T, dir, command string, env ...string) (output string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sh", "-c", command)
	cmd.Dir = dir
	cmd.Env = append(append(os.Environ(), "GOPROXY=off", "GOTOOLCHAIN=local", "CARGO_NET_OFFLINE=true",
		"npm_config_offline=true", "npm_config_update_notifier=false"), env...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command, err, out)
	}
	return string(out)
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func write(t *testing.T, path string, text []byte) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, text, 0o600); err != nil {
		t.Fatal(err)
	}
}

// hostOf returns a real host that has the plugin under the name "it".
func hostOf(t *testing.T, plugin host.Plugin) *host.Host {
	t.Helper()
	h, err := host.New(host.Options{Plugins: map[string]host.Plugin{"it": plugin}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = h.Close() })
	return h
}

// buildExample builds one of the examples in Rust, and returns its module.
func buildExample(t *testing.T, name string) string {
	t.Helper()
	needs(t, "rust")
	target := t.TempDir()
	shell(t, "examples/"+name, "cargo build --locked --release --target wasm32-unknown-unknown", "CARGO_TARGET_DIR="+target)
	return filepath.Join(target, "wasm32-unknown-unknown/release", name+".wasm")
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got the error %v, want one with %q", err, part)
	}
}

// A cutter runs a module in the real host.
type cutter func(text string, maxTokens int) (core.Chunked, error)

func load(t *testing.T, module string, options map[string]string) cutter {
	t.Helper()
	chunker, err := hostOf(t, host.Plugin{Module: module, Options: options}).Chunker("it", "")
	if err != nil {
		t.Fatal(err)
	}
	return func(text string, maxTokens int) (core.Chunked, error) {
		count := func(text string) (int, error) { return chunktest.Tokens(text), nil }
		return chunker.Chunk(t.Context(), core.Document{Text: text, MaxTokens: maxTokens, CountTokens: count})
	}
}

// wantOutline compares the title and fields, then a line for each section.
func (cut cutter) wantOutline(t *testing.T, text string, want ...string) {
	t.Helper()
	for _, text := range []string{text, "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")} {
		out, err := cut(text, 256)
		if err != nil {
			t.Fatal(err)
		}
		got := []string{fmt.Sprint(out.Title, "|", out.At, "|", out.Fields)}
		for _, s := range out.Sections {
			got = append(got, strings.Join([]string{s.ID, strings.Join(append(s.Context, s.Heading), ">"), s.At}, "|"))
		}
		if got, want := strings.Join(got, "\n"), strings.Join(want, "\n"); got != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	}
}

func (cut cutter) wantEveryWordInChunksThatFit(t *testing.T, sample string) {
	t.Helper()
	r := rand.New(rand.NewPCG(1, 2))
	texts := chunktest.Awkward()
	for range 30 {
		texts = append(texts, chunktest.Prose(r, r.IntN(5000)))
	}
	for _, text := range texts {
		at, room := strings.LastIndexByte(sample[:r.IntN(len(sample))], '\n')+1, 8+r.IntN(300)
		text = sample[:at] + text + sample[at:]
		out, err := cut(text, room)
		if err != nil || out.Check() != nil {
			t.Fatalf("%.80q: %v, %v", text, err, out.Check())
		}
		var kept strings.Builder
		for _, s := range out.Sections {
			header := chunktest.Tokens(out.Title + " " + strings.Join(s.Context, " ") + " " + s.Heading)
			for _, c := range s.Chunks {
				if n := chunktest.Tokens(c.Text); n == 0 || n > max(room-header, room/2+1) {
					t.Fatalf("%.80q has %d tokens beside %d of headings, in a room of %d", c.Text, n, header, room)
				}
				kept.WriteString(c.Text)
			}
		}
		if strings.Join(strings.Fields(kept.String()), "") != strings.Join(strings.Fields(text), "") {
			t.Fatalf("text was lost from %.80q", text)
		}
	}
}

func TestTheClauseExampleCutsAtNumbersThatFollowOn(t *testing.T) {
	needs(t, "c")
	testenv.Program(t, "make")
	module := filepath.Join(t.TempDir(), "clauses.wasm")
	shell(t, "examples/clauses", `make OUT="$MODULE"`, "MODULE="+module)
	cut, sample := load(t, module, nil), read(t, "examples/clauses/sample.txt")
	cut.wantOutline(t, sample, "Garden Lease||map[]", "preamble||", "1|1. Rent|",
		"1.1|1. Rent>1.1 The tenant pays the rent on the first day of each month, or within|", "1.2|1. Rent>1.2 Late payment|",
		"2|2. Upkeep|", "2.1|2. Upkeep>2.1 Hedges|", "2.1.1|2. Upkeep>2.1 Hedges>2.1.1 Height|",
		"s1|Schedule 1: Tools|", "s1.1|Schedule 1: Tools>1. One spade.|")
	cut.wantEveryWordInChunksThatFit(t, sample)
	load(t, module, map[string]string{"depth": "1"}).wantOutline(t, "Article 7\n7.1 A\n§ 8 B\n2026. C", "||map[]", "7|Article 7|", "8|§ 8 B|")
	if _, err := load(t, module, map[string]string{"depth": "9"})("", 8); err == nil || !strings.Contains(err.Error(), "from 1 to 8") {
		t.Errorf("a bad option gave %v", err)
	}
}

func TestTheTranscriptExampleCutsBetweenTurnsAndDays(t *testing.T) {
	t.Parallel()
	module := buildExample(t, "transcript")
	cut, sample := load(t, module, nil), read(t, "examples/transcript/sample.txt")
	cut.wantOutline(t, sample, "|2026-03-01T09:00|map[speakers:[Owner Tenant Neighbour]]",
		"1||", "2|Owner, Tenant|2026-03-01T09:00", "3|Neighbour, Owner|2026-03-02T18:30")
	cut.wantEveryWordInChunksThatFit(t, sample)
	load(t, module, map[string]string{"turns": "2"}).wantOutline(t, "A: 1\nB: 2\nC: 3", "||map[speakers:[A B C]]", "1|A, B|", "2|C|")
	if _, err := load(t, module, map[string]string{"turns": "0"})("", 8); err == nil || !strings.Contains(err.Error(), "positive") {
		t.Errorf("a bad option gave %v", err)
	}
}

func TestTheChunkerOnTheABIPageBuildsAsWritten(t *testing.T) {
	needs(t, "c")
	blocks := regexp.MustCompile("(?s)### A chunker with no SDK.*?```c\n(.*?)```.*?```sh\n(.*?)```").FindStringSubmatch(read(t, "../docs/abi.md"))
	if blocks == nil {
		t.Fatal("the page has no such example")
	}
	dir := t.TempDir()
	write(t, filepath.Join(dir, "lines.c"), []byte(blocks[1]))
	shell(t, dir, blocks[2])
	load(t, filepath.Join(dir, "lines.wasm"), nil).wantOutline(t, "one\ntwo", "||map[]", "1||", "2||")
}
