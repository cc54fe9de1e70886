package main

import (
	"slices"
	"testing"

	"searchd/plugins/mediatype"
	"searchd/plugins/sdk"
)

func checkSections(t *testing.T, mediaType, text string, want ...string) {
	t.Helper()
	result, err := sdk.TryChunker(chunk, sdk.Trial{Text: text, MediaType: mediaType})
	if err != nil {
		t.Fatal(err)
	}
	got := describe(result)
	for i, s := range result.Sections {
		got[i] += " " + s.Location
	}
	if !slices.Equal(got, want) {
		t.Errorf("%s:\ngot  %q\nwant %q", mediaType, got, want)
	}
}

func TestAPDFsSectionsKeepToOnePage(t *testing.T) {
	checkSections(t, mediatype.PDF, "Cover ```\n\f\n# One\n\na\n # code\n\f\nb\n## Two\n\f\n\f\nc\n",
		"1 |  | Cover ``` {\"page\":1}", "one | One | a\n# code {\"page\":2}", `one.2 | One | b {"page":3}`, `two | One > Two | c {"page":5}`)
}

func TestAnOutlineLosesOnlyItsHeadingMarksAndGuards(t *testing.T) {
	for _, mediaType := range []string{mediatype.Docx, mediatype.Outline} {
		checkSections(t, mediaType, "## Pruning\n\n## C# *now*\n\n #1 &amp;\n # 2\n####### x\n",
			`pruning | Pruning | Pruning {"from":0,"to":10,"line":1}`,
			"c-now | C# *now* | #1 &amp;\n# 2\n####### x "+`{"from":12,"to":49,"line":3}`)
	}
}

func TestASlideWithOnlyATitleHasItsOwnSection(t *testing.T) {
	checkSections(t, mediatype.Pages, "# One\n\n\f\n## Two\n\n\f\nUntitled\n\n\f\n# Four\f# Five\n\n## Notes\n\nSay it.\n\n\f\n# Six\n\n",
		`one | One | One {"page":1}`, `two | One > Two | Two {"page":2}`, `two.2 | One > Two | Untitled {"page":3}`,
		`four | Four | Four {"page":4}`, `five | Five | Five {"page":5}`, `notes | Five > Notes | Say it. {"page":5}`, `six | Six | Six {"page":6}`)
}
