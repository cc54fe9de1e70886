package sdk_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"searchd/plugins/internal/chunktest"
	"searchd/plugins/sdk"
)

func packAll(d *sdk.Document) error {
	d.Pack(0, len(d.Text))
	return nil
}

func texts(result sdk.Result) (all []string) {
	for _, s := range result.Sections {
		for _, c := range s.Chunks {
			all = append(all, c.Text)
		}
	}
	return all
}

func FuzzPackFitsTheRoomAndLosesOnlyWhiteSpace(f *testing.F) {
	r := rand.New(rand.NewPCG(1, 1))
	for _, text := range append(chunktest.Awkward(), chunktest.Prose(r, 50_000)) {
		for _, maxTokens := range []uint16{0, 7, 254, 60_000} {
			f.Add(text, "", maxTokens)
			f.Add(text, strings.Repeat("long heading ", 1+r.IntN(40)), maxTokens)
		}
	}
	f.Fuzz(func(t *testing.T, text, heading string, maxTokens uint16) {
		if !chunktest.Suits(text) || !chunktest.Suits(heading) {
			return
		}
		_, between := chunktest.Check(t, func(d *sdk.Document) error {
			if strings.TrimSpace(d.Text) != "" {
				d.SetTitle("A title")
				d.Section(sdk.Section{Heading: heading, Context: []string{"Above it"}})
			}
			return packAll(d)
		}, text, 1+int(maxTokens))
		if lost := strings.TrimSpace(strings.Join(between, "")); lost != "" {
			t.Errorf("lost %.80q", lost)
		}
	})
}

func TestPackPrefersParagraphsThenSentencesThenLinesThenWords(t *testing.T) {
	const words = "aaa bbb ccc ddd eee"
	for name, c := range map[string]struct{ first, gap, second string }{
		"paragraph":    {words + " fff.", "\n \n", "Ggg hhh. Iii jjj\n" + words},
		"page":         {words + " fff", "\f", "Ggg hhh. Iii jjj " + words},
		"sentence":     {words + ` "fff."`, " ", "Ggg\nhhh e.g. iii " + words},
		"list item":    {words + " fff", "\n", "- ggg\nhhh iii jjj " + words},
		"line":         {words + " fff", "\n", "ggg hhh iii jjj " + words},
		"word":         {strings.Repeat("a", 25), " ", strings.Repeat("b", 40)},
		"ideographic":  {"検索は速いですね。", "", "書き込みは失われませんよね"},
		"whole accent": {strings.Repeat("e\u0301", 10), "", strings.Repeat("e\u0301", 11)},
	} {
		result, err := sdk.TryChunker(packAll, sdk.Trial{Text: c.first + c.gap + c.second, MaxTokens: 50, CountTokens: func(s string) int { return len(s) }})
		if got := texts(result); err != nil || !slices.Equal(got, []string{c.first, c.second}) {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestPackFillsChunksEvenlyWithAboutOneCountEach(t *testing.T) {
	const room = 254
	r := rand.New(rand.NewPCG(2, 2))
	var chunks, tokens, counts int
	for range 300 {
		result, _ := sdk.TryChunker(packAll, sdk.Trial{Text: chunktest.Prose(r, 1000+r.IntN(12_000)), MaxTokens: room,
			CountTokens: func(s string) int { counts++; return chunktest.Tokens(s) }})
		for _, text := range texts(result) {
			n := chunktest.Tokens(text)
			if n < room/6 {
				t.Fatalf("a chunk of %d tokens: %q", n, text)
			}
			chunks, tokens = chunks+1, tokens+n
		}
	}
	if fill, each := float64(tokens)/float64(chunks*room), float64(counts)/float64(chunks); fill < 0.6 || each > 1.35 {
		t.Errorf("chunks are %.2f full, and took %.2f counts each", fill, each)
	}
}

func TestPackCountsNothingWhenTheBytesFit(t *testing.T) {
	for size, want := range map[int]bool{100: false, 101: true} {
		counted := false
		result, _ := sdk.TryChunker(packAll, sdk.Trial{Text: strings.Repeat("x", size), MaxTokens: 100,
			CountTokens: func(string) int { counted = true; return 1 }})
		if counted != want || len(texts(result)) != 1 {
			t.Errorf("%d bytes: counted is %v, with %d chunks", size, counted, len(texts(result)))
		}
	}
}

func TestPackGrowsChunksRatherThanPassTheirLimit(t *testing.T) {
	text := strings.Repeat("a ", 150_000)
	result := chunktest.Try(t, packAll, text, 1)
	chunktest.Limits(t, result)
	if got := strings.Join(texts(result), " ") + " "; got != text || len(result.Log) != 1 {
		t.Errorf("kept %d bytes of %d, and logged %q", len(got), len(text), result.Log)
	}
}

// packMade packs made as the text that stands for the document's second line.
func packMade(t *testing.T, made string) sdk.Result {
	t.Helper()
	return chunktest.Try(t, func(d *sdk.Document) error {
		d.Section(sdk.Section{Heading: "A heading that takes room"})
		d.PackText(made, len("one\n"), len("one\ntwo"))
		return nil
	}, "\ufeffone\r\ntwo\r\n", 40)
}

func TestPackTextCutsAsPackDoes(t *testing.T) {
	made := strings.ReplaceAll(chunktest.Prose(rand.New(rand.NewPCG(3, 3)), 5000), "\r", "")
	want := texts(chunktest.Try(t, func(d *sdk.Document) error {
		d.Section(sdk.Section{Heading: "A heading that takes room"})
		return packAll(d)
	}, made, 40))
	if got := texts(packMade(t, made)); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestPackTextGivesEachChunkTheRangeInTheInput(t *testing.T) {
	chunks := packMade(t, strings.Repeat("Some more words. ", 100)).Sections[0].Chunks
	if len(chunks) < 2 {
		t.Fatalf("got %d chunks", len(chunks))
	}
	for _, c := range chunks {
		if got := "\ufeffone\r\ntwo\r\n"[c.From:c.To]; got != "two" {
			t.Errorf("%q stands for %q", c.Text, got)
		}
	}
}

func TestPackTextAddsNothingForWhiteSpace(t *testing.T) {
	if got := texts(packMade(t, " \n")); len(got) != 0 {
		t.Errorf("got %q", got)
	}
}

func TestPackTextLeavesTheDocumentAsItWas(t *testing.T) {
	result := chunktest.Try(t, func(d *sdk.Document) error {
		d.PackText("made", 0, 1)
		return packAll(d)
	}, "\ufeffsent", 40)
	if got, want := result.Sections[0].Chunks[1], (sdk.ResultChunk{Text: "sent", From: 3, To: 7}); got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

// A chunker that makes a section of each line, tried without WebAssembly.
func ExampleTryChunker() {
	chunk := func(d *sdk.Document) error {
		kind, _ := d.Option("kind")
		d.SetField("kind", kind)
		at := 0
		for line := range strings.Lines(d.Text) {
			speaker, _, _ := strings.Cut(line, ":")
			d.Section(sdk.Section{Heading: speaker})
			d.Pack(at+len(speaker)+1, at+len(line))
			at += len(line)
		}
		return nil
	}
	result, _ := sdk.TryChunker(chunk, sdk.Trial{Text: "Q: Is it up?\r\nA: Yes.", Options: map[string]string{"kind": "chat"}})
	fmt.Println(result.Fields)
	for _, s := range result.Sections {
		fmt.Println(s.ID, s.Heading, s.Chunks)
	}
	// Output:
	// map[kind:chat]
	// 1 Q [{Is it up? 3 12}]
	// 2 A [{Yes. 17 21}]
}
