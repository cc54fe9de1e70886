package plugincheck

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"searchd/host"
	"searchd/internal/testkit/testenv"
	"searchd/internal/testkit/tinybert"
)

// check returns the tests that did not pass, once each, and every detail.
func check(t *testing.T, decl host.Plugin) (faults, details string) {
	t.Helper()
	open := func() (*host.Host, error) { return host.New(host.Options{Plugins: map[string]host.Plugin{"it": decl}}) }
	h, err := open()
	if err != nil {
		t.Fatal(err)
	}
	defer h.Close()
	list := h.List()
	kind := list[slices.IndexFunc(list, func(p host.Info) bool { return p.Name == "it" })].Kind
	var found []string
	err = Run(t.Context(), Subject{Name: "it", Kind: kind, Open: open}, func(f Finding) {
		details += f.Test + ": " + f.Detail + "\n"
		if f.Verdict == Fail || f.Verdict == Warn {
			found = append(found, f.Verdict.Label()+" "+f.Test)
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	return strings.Join(slices.Compact(found), ", "), details
}

func TestEachFaultOfAChunkerFailsItsOwnTest(t *testing.T) {
	module := filepath.Join(t.TempDir(), "faulty.wasm")
	out, err := exec.CommandContext(t.Context(), testenv.Program(t, "clang"), "--target=wasm32", "-O2", "-mbulk-memory", "-ffreestanding", "-nostdlib",
		"-Wl,--no-entry", "-I", filepath.Join(testenv.Root(t), "plugins", "sdk-c"), "-o", module, "testdata/faulty.c").CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for fault, want := range map[string][2]string{
		"":            {"", "MiB in the largest instance"},
		"declines":    {"", "1 declined"},
		"traps":       {"FAIL odd input", "an empty text"},
		"repeated id": {"FAIL odd input", "one letter"},
		"state":       {"FAIL determinism", "a second call"},
		"invalid id":  {"FAIL conformance", "sections[0].id"},
		"long chunks": {"warn chunk size", "max_tokens"},
		"nothing":     {"warn conformance", "no chunk"},
	} {
		faults, details := check(t, host.Plugin{Module: module, Options: map[string]string{"fault": fault}})
		if faults != want[0] || !strings.Contains(details, want[1]) {
			t.Errorf("%q: got %q, want %q\n%s", fault, faults, want, details)
		}
	}
}

func TestAnEmbedderPassesOnlyWithItsWeights(t *testing.T) {
	table := tinybert.Tensor{Shape: []int{4, 4}}
	for i := range 16 {
		table.Values = append(table.Values, float32(i*i%7))
	}
	weights := tinybert.Safetensors(map[string]tinybert.Tensor{"table": table, "gain": {Shape: []int{4}, Values: []float32{1, 2, 3, 4}}}, "F32")
	for file, want := range map[string][2]string{"model.safetensors": {"", "4 dimensions"}, "other": {"FAIL conformance", "no weights"}} {
		faults, details := check(t, host.Plugin{
			Module:  filepath.Join(testenv.Root(t), "testdata", "abi1", "embedder.wasm"),
			Options: map[string]string{"model": tinybert.Write(t, map[string]string{"version": "1", file: weights})},
		})
		if faults != want[0] || !strings.Contains(details, want[1]) {
			t.Errorf("%s: got %q, want %q\n%s", file, faults, want, details)
		}
	}
}
