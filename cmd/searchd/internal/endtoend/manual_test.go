package endtoend

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"searchd/core"
	"searchd/internal/testkit/check"
	"searchd/internal/testkit/testenv"
)

// The addresses that the manual gives searchd, and the service that it replaces.
const manualURL, manualOldURL = "http://127.0.0.1:8080", "http://127.0.0.1:8081"

var (
	// codeBlock is a fenced block with the text that it prints, or an indented block.
	codeBlock = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?|^\n((?:    [^\n]*\n)+)")
	// shellTool marks the examples that ask a server, or read its answer.
	shellTool = regexp.MustCompile(`(curl|\bjq) `)
	// otherCommand is a line that runs Go, or searchd, which has tests of its own.
	otherCommand = regexp.MustCompile(`(?m)^\s*(go|searchd) .*$`)
	// prompted is a command among the output of a console block.
	prompted = regexp.MustCompile(`(?m)^\$ (?:.*\\\n)*.*\n`)
	// address also finds those with no scheme, which curl takes.
	address = regexp.MustCompile(`\w+://[\w.:-]+|localhost|\d+(\.\d+){3}|[\w.-]+:\d+/`)
)

// A script is all of a page's examples in one language, which build on each other.
type script struct {
	code   string
	prints []string
}

func examplesOf(page string) (shell, python script) {
	for _, block := range codeBlock.FindAllStringSubmatch(page, -1) {
		to, code := &python, block[2]+block[4]
		if block[1] != "python" {
			if !shellTool.MatchString(code) {
				continue
			}
			if block[1] == "console" {
				code = strings.ReplaceAll("\n"+strings.Join(prompted.FindAllString(code, -1), ""), "\n$ ", "\n")
			}
			to, code = &shell, otherCommand.ReplaceAllString(code, "")
		}
		to.code += code
		to.prints = append(to.prints, strings.TrimSpace(block[3]))
	}
	return shell, python
}

func TestTheManualsCurlAndPythonExamplesWork(t *testing.T) {
	t.Parallel()
	root := testenv.Root(t)
	pages, _ := filepath.Glob(filepath.Join(root, "docs", "*.md")) // The pattern is sound.
	var shells, pythons int
	for _, path := range append(pages, filepath.Join(root, "README.md")) {
		page, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		shell, python := examplesOf(string(page))
		if shell.code != "" {
			shells++
			t.Run(filepath.Base(path)+"/curl", func(t *testing.T) {
				for _, tool := range shellTool.FindAllStringSubmatch(shell.code, -1) {
					testenv.Program(t, tool[1])
				}
				shell.run(t, testenv.Program(t, "bash"), "-euo", "pipefail", "-c")
			})
		}
		if python.code != "" {
			pythons++
			t.Run(filepath.Base(path)+"/python", func(t *testing.T) {
				modules := []string{"jwt"}
				if strings.Contains(python.code, "import searchd") {
					modules = []string{"httpx", "pathspec"}
				}
				python.run(t, testenv.Python(t, modules...), "-B", "-c")
			})
		}
	}
	if shells == 0 || pythons == 0 {
		t.Errorf("found curl on %d pages and Python on %d", shells, pythons)
	}
}

// run gives the script a server and a folder of its own.
func (s script) run(t *testing.T, program string, flags ...string) {
	server := withoutModels(t)
	front := newCheckingProxy(t, server)
	code := address.ReplaceAllStringFunc(s.code, func(found string) string {
		switch found {
		case manualURL:
			return front.URL
		case manualOldURL:
			// The routes that the examples ask of the old service are searchd's too.
			old := withoutModels(t)
			_, err := old.Upsert(t.Context(), "notes", core.Upsert{Source: "tea.md", Sections: []core.Section{}})
			old.must(err)
			return old.URL
		}
		t.Fatalf("an example names %s; only those for %s can be run", found, manualURL)
		return ""
	})
	server.must(os.WriteFile(filepath.Join(server.Storage, ".token"), []byte(Token), 0o600))
	server.must(os.Mkdir(filepath.Join(server.home, "notes"), 0o700))
	server.must(os.WriteFile(filepath.Join(server.home, "notes", "tea.md"), []byte("Steep the tea for three minutes."), 0o600))

	ctx, cancel := context.WithTimeout(t.Context(), check.HangTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, append(flags, code)...)
	cmd.Dir, cmd.Env = server.home, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + server.home, "SEARCH_TOKEN=" + Token}
	cmd.Env = append(cmd.Env, "PYTHONPATH="+filepath.Join(testenv.Root(t), "clients", "python", "src"))
	out, err := cmd.CombinedOutput()
	if err != nil || front.requests.Load() == 0 {
		t.Fatalf("after %d requests: %v\n%s", front.requests.Load(), err, out)
	}
	for _, want := range s.prints {
		if !strings.Contains(string(out), want) {
			t.Errorf("the page says that it prints %q, but it printed:\n%s", want, out)
		}
	}
}
