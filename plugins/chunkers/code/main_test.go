package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"searchd/plugins/internal/chunktest"
	"searchd/plugins/sdk"
)

var samples = []struct{ source, text, want string }{
	{"a.go", "package a\n\nconst (\n\tx = `\\`\n)\n\nvar s = `\nfunc no() {\n`\n\nfunc (l *List[T]) Push(\n\tv T,\n) {\n\ttype no int\n}\n", "const|var s|func List.Push"},
	{"a.py", "import os\n\n@cache\nclass A:\n    '''\ndef no():\n    '''\n    async def b(\n        self,\n    ):\n        def no(): pass\n\ndef c(): pass\n", "class A|class A>def b|def c"},
	{"a.rs", "mod no;\n#[derive(Debug)]\npub(crate) struct A<'a>(&'a str, u8) {}\nimpl<T> Show for A<T>\nwhere\n    T: Show,\n{\n    pub const fn b() { '\"' }\n}\nfn c() {}\n", "struct A|impl Show for A<T>|impl Show for A<T>>fn b|fn c"},
	{"a.c", "int no(void);\n/*\nint no() {\n*/\nstruct a {\n  int x;\n};\nstatic struct a *\nb(int x)\n{\n  if (x) {\n#if X\n    no(x,\n 1);\n  }\n}\nstruct a *c(void) {\n}\n", "struct a|b|c"},
	{"a.cpp", "class A {\npublic:\n  ~A() {}\n};\ntemplate <class T>\nint A::b(T x) {\n}\n", "class A|class A>~A|A::b"},
	{"A.java", "public class A {\n  int no = f(1,\n    2);\n  @Override\n  public List<B> b(int x) {\n    while (x) {}\n  }\n}\n", "class A|class A>b"},
	{"A.cs", "namespace N\n{\n  class A\n  {\n    [Test]\n    public void B<T>()\n    {\n    }\n  }\n}\n", "namespace N|namespace N>class A|namespace N>class A>B"},
	{"a.ts", "const no = 1\nexport const a = async () => {\n  function no() {}\n}\nexport default class B {\n  async c(x) {\n  }\n}\ninterface D {\n}\n", "const a|class B|class B>c|interface D"},
	{"a.js", "test('x', () => {\n  function no() {}\n})\nfunction* a() {}\n", "function a"},
	{"a.rb", "module A\n  def self.b\n  end\nend\n", "module A|module A>def self.b"},
	{"a.kt", "data class A(val x: Int) {\n  override fun <T> b() {}\n}\n", "class A|class A>fun b"},
	{"a.php", "<?php\nfinal class A {\n  public function b() {}\n}\n", "class A|class A>function b"},
	{"a.scala", "case class A() {\n  def b = 1\n}\n", "class A|class A>def b"},
	{"a.swift", "extension A {\n  mutating func b() {}\n}\n", "extension A|extension A>func b"},
	{"a.SH.gz", "x=$(no)\na() {\n  echo\n}\nfunction b {\n}\n", "a|function b"},
	{"notes.txt", "func no() {}\n", ""},
}

func try(t *testing.T, source, text string) sdk.Result {
	t.Helper()
	result, err := sdk.TryChunker(chunk, sdk.Trial{Source: source, Text: text})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestDeclarationsStartSectionsInEveryLanguage(t *testing.T) {
	for _, sample := range samples {
		var got []string
		for _, s := range try(t, sample.source, sample.text).Sections {
			if s.Heading != "" {
				got = append(got, strings.Join(append(s.Context, s.Heading), ">"))
			}
		}
		if strings.Join(got, "|") != sample.want {
			t.Errorf("%s: got %q, want %s", sample.source, got, sample.want)
		}
	}
}

func TestGoIsCutWhereItsOwnParserFindsDeclarationsAndTheirComments(t *testing.T) {
	files, _ := filepath.Glob("../../../core/*.go")
	if len(files) == 0 {
		t.Fatal("no files to compare")
	}
	for _, name := range files {
		text, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, text, parser.ParseComments)
		if err != nil {
			t.Fatal(err)
		}
		var got, want []int
		for _, decl := range file.Decls {
			start, doc := decl.Pos(), (*ast.CommentGroup)(nil)
			switch decl := decl.(type) {
			case *ast.FuncDecl:
				doc = decl.Doc
			case *ast.GenDecl:
				doc = decl.Doc
				if decl.Tok == token.IMPORT {
					continue
				}
			}
			if doc != nil {
				start = doc.Pos()
			}
			want = append(want, int(start-file.FileStart))
		}
		for _, h := range findDeclarations(string(text), languageNamed("go")) {
			got = append(got, h.From)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s is cut at %v, and not %v", name, got, want)
		}
	}
}

func TestTheOptionNamesTheLanguage(t *testing.T) {
	trial := sdk.Trial{Text: "def a(): pass", Options: map[string]string{"language": "python"}}
	if result, err := sdk.TryChunker(chunk, trial); err != nil || result.Sections[0].Heading != "def a" || result.Fields["language"] != "python" {
		t.Errorf("got %+v, %v", result, err)
	}
	trial.Options["language"] = "latin"
	if _, err := sdk.TryChunker(chunk, trial); err == nil || !strings.Contains(err.Error(), "python, ruby") {
		t.Errorf("an unknown language gave %v", err)
	}
}

func FuzzNoTextIsLost(f *testing.F) {
	for _, sample := range samples {
		f.Add(sample.source, sample.text)
	}
	for _, text := range chunktest.Awkward() {
		f.Add("a.c", text+"(")
	}
	f.Fuzz(func(t *testing.T, source, text string) {
		if !chunktest.Suits(text) {
			return
		}
		result := try(t, source, text)
		chunktest.Limits(t, result)
		var kept strings.Builder
		for _, s := range result.Sections {
			for _, c := range s.Chunks {
				kept.WriteString(c.Text)
			}
		}
		if strings.Join(strings.Fields(kept.String()), "") != strings.Join(strings.Fields(text), "") {
			t.Fatalf("the chunks are %q", kept.String())
		}
	})
}
