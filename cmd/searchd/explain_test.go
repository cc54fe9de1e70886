package main

import (
	"strings"
	"testing"

	"searchd/core"
)

func TestAChangedModelIsNotBlamedOnTheFlag(t *testing.T) {
	for message, blamed := range map[string]bool{
		`embedder: the request names "a", but the scope has "b"`:                             true,
		`embedder "a" no longer makes the vectors: rebuild the scope with "searchd reindex"`: false,
	} {
		if got := explain(&core.Error{Code: core.ErrSpaceChanged, Message: message}); strings.Contains(got, "--embedder") != blamed {
			t.Errorf("got %q", got)
		}
	}
}
