package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"searchd/plugins/internal/chunktest"
)

func TestAShortTextIsOneSectionWithOneChunk(t *testing.T) {
	const text = "Minutes\n=======\n\nFirst point.\n\nSecond point."
	result, _ := chunktest.Check(t, chunk, "\n"+text+"\n", 254)
	if len(result.Sections) != 1 || len(result.Sections[0].Chunks) != 1 || result.Sections[0].Chunks[0].Text != text {
		t.Errorf("got %+v", result)
	}
}

func TestALongTextBecomesRunsOfWholeParagraphs(t *testing.T) {
	text := chunktest.Prose(rand.New(rand.NewPCG(1, 1)), 100_000)
	result, _ := chunktest.Check(t, chunk, text, 254)
	for i, s := range result.Sections {
		from, to := s.Chunks[0].From, s.Chunks[len(s.Chunks)-1].To
		location := fmt.Sprintf(`{"from":%d,"to":%d,"line":%d}`, from, to, 1+strings.Count(text[:from], "\n"))
		if s.ID != fmt.Sprint(i+1) || s.Location != location || len(s.Chunks) < 2 || to-from < runBytes/3 || to-from > 2*runBytes ||
			!strings.Contains(text[to:to+3], "\n\n") {
			t.Errorf("section %s at %s has %d chunks, from %d to %d", s.ID, s.Location, len(s.Chunks), from, to)
		}
	}
}

func TestUnderlinedHeadingsStartSections(t *testing.T) {
	text := "======\nManual\n======\n\nIntro.\n\nSet up\n======\nOn Linux\n--------\n\n" + strings.Repeat("Some words.\n\n", 800) +
		"Use\n===\n\nToo long for it\n---\n\nsecond line\nof text\n-------\n\n====  ====\nkey   value\n====  ====\n"
	result, _ := chunktest.Check(t, chunk, text, 254)
	var got []string
	for _, s := range result.Sections {
		got = append(got, s.ID+": "+strings.Join(append(s.Context, s.Heading), " > "))
	}
	want := []string{"manual: Manual", "on-linux: Manual > Set up > On Linux", "on-linux.2: Manual > Set up > On Linux", "use: Manual > Use"}
	if result.Title != "Manual" || !slices.Equal(got, want) {
		t.Errorf("title %q, sections %q", result.Title, got)
	}
}

func FuzzOnlyHeadingsAndTheirRulesLieBetweenChunks(f *testing.F) {
	for _, text := range append(chunktest.Awkward(), strings.Repeat("One\n===\n\ntext\n\n~~~\nTwo\n~~~\nEnd\n---\n", 100)) {
		f.Add(text, uint8(100))
	}
	f.Fuzz(func(t *testing.T, text string, maxTokens uint8) {
		if !chunktest.Suits(text) {
			return
		}
		result, between := chunktest.Check(t, chunk, text, 1+int(maxTokens))
		kept := map[string]bool{"": true}
		for _, s := range result.Sections {
			for _, heading := range append(s.Context, s.Heading) {
				kept[heading] = true
			}
		}
		for line := range strings.Lines(strings.Join(between, "\n")) {
			line = strings.TrimSpace(line)
			if !kept[line] && !isRule(strings.TrimFunc(line, func(r rune) bool { return r <= ' ' })) {
				t.Fatalf("lost %q", line)
			}
		}
	})
}
