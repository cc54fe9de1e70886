// Package layers holds the test that imports run one way.
package layers

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"searchd/internal/testkit/testenv"
)

const commands = "searchd/cmd/searchd/internal/"

// forbidden maps a folder to what nothing in it may depend on, even indirectly.
var forbidden = map[string][]string{
	"searchd/internal/kernel": {"searchd/simd", "searchd/core", "searchd/host", "searchd/cmd", "searchd/plugins"},
	"searchd/simd":            {"searchd/core", "searchd/host", "searchd/cmd", "searchd/plugins"},
	"searchd/core":            {"searchd/host", "searchd/cmd", "searchd/plugins", "github.com/valyala/fasthttp", "github.com/pelletier", "github.com/tetratelabs"},
	"searchd/host":            {"searchd/cmd", "github.com/valyala/fasthttp", "github.com/pelletier"},
	"searchd/plugins":         {"searchd/core", "searchd/host", "searchd/cmd", "searchd/internal", "searchd/simd"},
	commands + "config": {
		commands + "server", commands + "ops", commands + "client", commands + "cluster",
		commands + "node", commands + "feed", commands + "ingest", "github.com/valyala/fasthttp",
	},
}

func under(path, folder string) bool { return path == folder || strings.HasPrefix(path, folder+"/") }

func TestImportsRunOneWay(t *testing.T) {
	list := exec.Command(testenv.Program(t, "go"), "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`, "./...")
	list.Dir = testenv.Root(t)
	out, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	checked := map[string]bool{}
	for line := range strings.Lines(string(out)) {
		paths := strings.Fields(line)
		for folder, rules := range forbidden {
			if !under(paths[0], folder) {
				continue
			}
			checked[folder] = true
			for _, dependency := range paths[1:] {
				if slices.ContainsFunc(rules, func(rule string) bool { return under(dependency, rule) }) {
					t.Errorf("%s depends on %s", paths[0], dependency)
				}
			}
		}
	}
	if len(checked) != len(forbidden) {
		t.Errorf("only %v have packages", checked)
	}
}
