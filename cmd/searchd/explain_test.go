package main

import (
	"strings"
	"testing"

	"searchd/core"
)

func TestAChangedModelIsNotBlamedOnTheFlag(t *testing.T) {
	for reason, blamed := range map[string]bool{"": true, "model_changed": false} {
		if got := explain(&core.Error{Code: core.ErrSpaceChanged, Reason: reason, Message: `it speaks of "searchd reindex"`}); strings.Contains(got, "--embedder") != blamed {
			t.Errorf("with the reason %q, got %q", reason, got)
		}
	}
}
