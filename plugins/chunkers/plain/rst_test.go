package main

import (
	"slices"
	"strings"
	"testing"

	"searchd/plugins/mediatype"
	"searchd/plugins/sdk"
)

func TestReStructuredTextIsCutAtTitlesAndObjects(t *testing.T) {
	const text = ".. _top:\n\n:mod:`tea` and ``pots``\n=======================\n\nIntro.\n\n.. _use:\n\nUse\n'''\n\n" +
		".. class:: Pot(size)\n\n   Holds.\n\n   .. method:: pour()\n\n.. note:: Hot.\n\n.. c:function:: int *brew(void)\n"
	result, err := sdk.TryChunker(chunk, sdk.Trial{Text: text, MediaType: mediatype.RST})
	var got []string
	for _, s := range result.Sections {
		got = append(got, s.ID+" | "+strings.Join(s.Context, " > ")+" | "+s.Chunks[0].Text)
	}
	want := []string{
		"tea-and-pots |  | Intro.",
		"Pot | tea and pots > Use | .. class:: Pot(size)\n\n   Holds.",
		"pour | tea and pots > Use > Pot | .. method:: pour()\n\n.. note:: Hot.",
		"brew | tea and pots > Use | .. c:function:: int *brew(void)",
	}
	if err != nil || result.Title != "tea and pots" || !slices.Equal(got, want) {
		t.Errorf("got %q: %q, %v", result.Title, got, err)
	}
}
