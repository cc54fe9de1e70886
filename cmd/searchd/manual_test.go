package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"

	"searchd/internal/testkit/testenv"
)

// A page is what can be checked of one Markdown file.
type page struct {
	anchors, links []string
	// lines are those of its blocks of code, and spans its pieces of code in prose.
	lines, spans []string
}

var notInAnchor = regexp.MustCompile(`[^\p{L}\p{N} _-]`)

func readPage(t *testing.T, path string) (p page) {
	source, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) { // It returns only this function's errors.
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.Heading:
			title := notInAnchor.ReplaceAllString(strings.ToLower(string(node.Lines().Value(source))), "")
			p.anchors = append(p.anchors, strings.ReplaceAll(title, " ", "-"))
		case *ast.Link:
			p.links = append(p.links, string(node.Destination))
		case *ast.Image:
			p.links = append(p.links, string(node.Destination))
		case *ast.CodeSpan:
			p.spans = append(p.spans, string(node.FirstChild().(*ast.Text).Value(source)))
		case *ast.CodeBlock, *ast.FencedCodeBlock:
			p.lines = append(p.lines, strings.Split(strings.ReplaceAll(string(node.Lines().Value(source)), "\\\n", ""), "\n")...)
		}
		return ast.WalkContinue, nil
	})
	return p
}

func manual(t *testing.T) map[string]page {
	pages := map[string]page{}
	for _, pattern := range []string{"*.md", "docs/*.md", "benchmarks/*.md", "testdata/*.md", "testdata/abi*/*.md", "plugins/*/*.md", "plugins/examples/*/*.md"} {
		paths, _ := filepath.Glob(filepath.Join(testenv.Root(t), pattern)) // The patterns are sound.
		for _, path := range paths {
			pages[path] = readPage(t, path)
		}
	}
	return pages
}

func TestEveryLinkInTheManualLeadsSomewhere(t *testing.T) {
	pages, linked := manual(t), map[string]bool{}
	for path, p := range pages {
		for _, link := range p.links {
			file, anchor, _ := strings.Cut(link, "#")
			target := path
			if strings.Contains(file, "://") {
				continue
			} else if file != "" {
				target = filepath.Join(filepath.Dir(path), file)
			}
			if _, err := os.Stat(target); err != nil || anchor != "" && !slices.Contains(pages[target].anchors, anchor) {
				t.Errorf("%s: nothing is at %s", path, link)
			}
			linked[target] = linked[target] || path == filepath.Join(testenv.Root(t), "README.md")
		}
	}
	for path := range pages {
		if filepath.Base(filepath.Dir(path)) == "docs" && !linked[path] {
			t.Errorf("the README does not list %s", path)
		}
	}
}

var (
	// invocation finds the arguments of searchd in a line of shell.
	invocation = regexp.MustCompile(`(?:^\s*(?:\$ )?(?:\w+=\S+ )*|[|(] ?)(?:searchd|go run \./cmd/searchd) ([a-z-].*)`)
	// word is an argument, or what ends the arguments.
	word = regexp.MustCompile(`(?:"(?:\$\(.*?\)|[^"])*"|'[^']*'|[^\s"'|>#);])+|\S`)
	// goTest finds the folder and the flags of a run of tests.
	goTest = regexp.MustCompile(`go test (\./[\w/]+) (.*)`)
	chosen = regexp.MustCompile(`-(run|bench) '?([^\s']+)`)
)

func argumentsIn(line string) (args []string) {
	found := invocation.FindStringSubmatch(line)
	if found == nil {
		return nil
	}
	for _, w := range word.FindAllString(found[1], -1) {
		if strings.Contains(`|>#);<&"`, w) || w == "2" && strings.Contains(line, "2>") {
			break
		}
		args = append(args, strings.Trim(w, `"'`))
	}
	return args
}

// The examples name files and servers that only their readers have, so here they are
// parsed. The scripts in testdata run each command.
func TestEveryCommandInTheManualParses(t *testing.T) {
	whole := 0
	for path, p := range manual(t) {
		for _, line := range p.lines {
			if args := argumentsIn(line); args != nil && !slices.Contains(args, "--help") {
				whole++
				parser := newParser(new(commandLine))
				if _, err := parser.Parse(withDefaultCommand(parser.Model, protectExcludedWords(args))); err != nil {
					t.Errorf("%s: %s: %v", path, line, err)
				}
			}
		}
		for _, span := range p.spans {
			if unknown := unknownIn(newParser(new(commandLine)).Model.Node, argumentsIn(span)); unknown != "" {
				t.Errorf("%s: %s: there is no %s", path, span, unknown)
			}
		}
	}
	if whole == 0 {
		t.Error("no command was found")
	}
}

// unknownIn checks the commands and flags of a mention, which may leave out what is required.
func unknownIn(command *kong.Node, args []string) string {
	for i, arg := range args {
		name, _, _ := strings.Cut(strings.TrimPrefix(arg, "--"), "=")
		child := slices.IndexFunc(command.Children, func(c *kong.Node) bool { return c.Name == arg })
		switch {
		case child >= 0:
			command = command.Children[child]
		case strings.HasPrefix(arg, "--"):
			if !slices.ContainsFunc(slices.Concat(command.AllFlags(false)...), func(f *kong.Flag) bool { return f.Name == name }) {
				return arg
			}
		case i == 0 && arg != "help":
			return arg
		}
	}
	return ""
}

func TestEveryTestThatTheManualNamesExists(t *testing.T) {
	declared, named := regexp.MustCompile(`(?m)^func (Test|Benchmark)\w+`), 0
	for path, p := range manual(t) {
		for _, line := range slices.Concat(p.lines, p.spans) {
			run := goTest.FindStringSubmatch(line)
			if run == nil {
				continue
			}
			sources, _ := filepath.Glob(filepath.Join(testenv.Root(t), run[1], "*_test.go")) // The pattern is sound.
			var names []string
			for _, source := range sources {
				code, err := os.ReadFile(source)
				if err != nil {
					t.Fatal(err)
				}
				names = append(names, declared.FindAllString(string(code), -1)...)
			}
			for _, choice := range chosen.FindAllStringSubmatch(run[2], -1) {
				named++
				if choice[2] != "^$" && !slices.ContainsFunc(names, regexp.MustCompile(choice[2]).MatchString) {
					t.Errorf("%s: %s runs nothing", path, line)
				}
			}
		}
	}
	if named == 0 {
		t.Error("no test was found")
	}
}
