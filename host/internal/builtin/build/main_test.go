package main

import (
	"strings"
	"testing"

	"searchd/host/internal/builtin"
)

func TestTheCheckPassesOnlyTheEmbeddedBytesAndNamesTheToolchains(t *testing.T) {
	m, err := builtin.Find("plain")
	if err != nil {
		t.Fatal(err)
	}
	wasm, err := m.Bytes()
	if err != nil {
		t.Fatal(err)
	}
	if err := compare("plain", wasm, "go9"); err != nil {
		t.Errorf("equal modules: %v", err)
	}
	wasm[len(wasm)/2]++
	for want, err := range map[string]error{
		"both built by " + m.GoVersion: compare("plain", wasm, m.GoVersion),
		"GOTOOLCHAIN=" + m.GoVersion:   compare("plain", wasm, "go9"),
		"novel is not embedded":        compare("novel", wasm, m.GoVersion),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
